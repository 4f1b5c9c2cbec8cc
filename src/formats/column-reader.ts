import { printedText } from '../columns/cell.js';
import { aType, type ColumnType } from '../columns/column-type.js';
import { BadDataError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { parseDate } from '../time/iso-time.js';
import type { TimeZone } from '../time/time-zone.js';
import type { ColumnRules, FileOptions } from './metamodel.js';
import { numberReadings, type Readings } from './number-spelling.js';
import { shortcutFor } from './plain-values.js';
import type { Cell, TypedCell } from './table.js';
import {
  compileFormat,
  likelyFormat,
  timeReadings,
  unmistakableFormat,
  yearLastFormats,
} from './time-spelling.js';

/** Which of two readings a column takes: the decimal point or the day first (0), or the other. */
export type Style = 0 | 1;

export const TRUE_WORDS: readonly string[] = ['true', 't', 'yes', 'y', '1'];
export const FALSE_WORDS: readonly string[] = ['false', 'f', 'no', 'n', '0'];

const DIGITS = /^-?\d+$/;

const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?)?$/;
const MIDNIGHT = /[T ]00:00:00(?:\.0+)?(?:Z|[+-][\d:]+)?$/;
const NULL_LIKE = /^(?:#?n\/?a|null|none|nil|nan|\\N|-+|\?)$/i;

const compiledFormats = new WeakMap<ColumnRules, (text: string) => string | undefined>();

/** A value has two readings, and nothing so far says which is meant. */
export class AmbiguousError extends BadDataError {}

export const isNumeric = (type: ColumnType): boolean =>
  type.kind === 'int' || type.kind === 'long' || type.kind === 'double' || type.kind === 'decimal';

export const isTemporal = (type: ColumnType): boolean =>
  type.kind === 'date' || type.kind === 'timestamp';

/** Reads one column of one file, in the one style that its values show. */
export class ColumnReader {
  readonly column: ColumnRules;
  style: Style | undefined;
  /** How many values have only the first reading, and only the second. */
  readonly votes: [number, number] = [0, 0];
  /** The same, for values that have both readings, of which only one is a whole number. */
  readonly wholeVotes: [number, number] = [0, 0];
  /** Whether a value, such as `1,234` or the whole number `1.000`, is no plain decimal. */
  doubtsPoint = false;
  /** Whether a value may have its day first or second. */
  sawBothDates = false;
  /** A value that decided between day first and month first. */
  #witness: string | undefined;
  /** The first value that has a reading. */
  #sample = '';
  readonly #zone: TimeZone;
  readonly #nullValues: readonly string[] | undefined;
  readonly #readFormat: ((text: string) => string | undefined) | undefined;
  readonly #isNumeric: boolean;
  /** Its style is not declared, but shown by its values. */
  readonly #showsStyle: boolean;
  readonly #shortcut: (text: string) => string | undefined;

  constructor(column: ColumnRules, options: FileOptions, zone: TimeZone) {
    this.column = column;
    this.#zone = zone;
    this.#nullValues = options.nullValues;
    this.#isNumeric = isNumeric(column.type);
    this.#showsStyle = this.#isNumeric
      ? !options.decimalMark
      : isTemporal(column.type) && column.format === undefined;
    this.#shortcut = shortcutFor(column.type, zone);
    if (this.#isNumeric && options.decimalMark) this.style = options.decimalMark === '.' ? 0 : 1;
    if (column.format !== undefined) {
      this.#readFormat = compiledFormats.get(column) ?? compileFormat(column.format);
      compiledFormats.set(column, this.#readFormat);
    }
  }

  /** Whether the column's values may yet show a style. */
  get isUndecided(): boolean {
    return this.#showsStyle && this.style === undefined;
  }

  /** The declared format, or that of the dates so far. Whatever it reads, `read` does too in that style. */
  formatIn(style: Style | undefined): string | undefined {
    if (!isTemporal(this.column.type)) return undefined;
    const text = this.#witness ?? this.#sample;
    const yearLast = style === undefined ? undefined : yearLastFormats(text)?.[style];
    return this.column.format ?? yearLast ?? unmistakableFormat(text);
  }

  /** Counts what a cell says about the style. */
  observe(cell: Cell | undefined): void {
    if (typeof cell !== 'string') return;
    const text = cell.trim();
    if (this.#nullValues?.includes(text)) return;
    const [first, second] = this.#readings(text);
    if ((first ?? second) !== undefined) this.#sample ||= text;
    if (first === second) return;
    if (first === undefined || second === undefined) {
      this.votes[first === undefined ? 1 : 0]++;
      this.#witness ??= text;
    } else if (this.#isNumeric) {
      const isWhole = /^(int|long)$/.test(this.column.type.kind);
      const hasComma = second.includes('.');
      if (isWhole && !text.includes('000')) this.wholeVotes[hasComma ? 0 : 1]++;
      else if (isWhole || hasComma) this.doubtsPoint = true;
    } else {
      this.sawBothDates = true;
    }
  }

  /** Whether a cell speaks against a style, or could be read only once the whole file has shown one. */
  disputes(cell: Cell | undefined, style: Style | undefined): boolean {
    if (typeof cell !== 'string' || !this.#showsStyle) return false;
    const text = cell.trim();
    const [first, second] = this.#readings(text);
    if (first === second || this.#nullValues?.includes(text)) return false;
    if (first !== undefined && second !== undefined) return this.style === undefined;
    return style !== (first === undefined ? 1 : 0);
  }

  /** A cell's value as printed JSON spells it, without quotes. Throws a BadDataError. */
  read(cell: Cell | undefined): string | null {
    if (cell === null || cell === undefined) return null;
    if (typeof cell !== 'string') return this.#readTyped(cell);
    const { type, trim } = this.column;
    const text = trim === false && type.kind === 'string' ? cell : cell.trim();
    if (this.#nullValues?.includes(text)) return null;
    if (type.kind === 'string') {
      if (!text.isWellFormed()) throw new BadDataError(`${quoted(text)} is not valid Unicode.`);
      return text === '' && cell !== '' ? null : text;
    }
    if (text === '') return null;
    if (type.kind === 'boolean') return this.#readBoolean(text);
    const isPlain =
      !this.#readFormat && (this.style === 0 || !this.#isNumeric || !text.includes('.'));
    return (isPlain ? this.#shortcut(text) : undefined) ?? this.#exactly(this.#respell(text), text);
  }

  /** Whether the cell has a reading, or two. */
  accepts(cell: Cell | undefined): boolean {
    try {
      this.read(cell);
      return true;
    } catch (error) {
      if (error instanceof BadDataError) return error instanceof AmbiguousError;
      throw error;
    }
  }

  #readTyped(cell: TypedCell): string | null {
    const { type } = this.column;
    const text = type.kind === 'double' ? cell.text : (cell.shown ?? cell.text);
    if (cell.kind === 'fault') {
      if (this.#nullValues?.includes(text)) return null;
      throw new BadDataError(`${text} stands in place of a value.`);
    }
    if (type.kind !== 'double' && cell.isRounded) {
      throw new BadDataError(
        `the spreadsheet has kept only 15 digits of ${text}. Store it as text.`,
      );
    }
    if (type.kind === 'string') return text;
    if (this.#nullValues?.includes(text)) return null;
    if (cell.kind === 'number' && this.#isNumeric) return this.#exactly(text, text);
    if (cell.kind === 'time' && isTemporal(type)) return this.#exactly(text, text);
    return this.read(text);
  }

  #readBoolean(text: string): string {
    const word = text.toLowerCase();
    if (TRUE_WORDS.includes(word)) return 'true';
    return FALSE_WORDS.includes(word) ? 'false' : this.#refuse(text);
  }

  #readings(text: string): Readings {
    if ((this.#isNumeric ? DIGITS : ISO_TIME).test(text)) return [text, text];
    return this.#isNumeric ? numberReadings(text) : timeReadings(text);
  }

  #respell(text: string): string {
    if (this.#readFormat) return this.#readFormat(text) ?? this.#refuse(text);
    const readings = this.#readings(text);
    const [first, second] = readings;
    if (first === second) return first ?? this.#refuse(text);
    if (first === undefined || second === undefined) this.style ??= first === undefined ? 1 : 0;
    if (this.style === undefined) throw this.#ambiguous(text, first!, second!);
    const reading = readings[this.style];
    if (reading !== undefined) return reading;
    const styles = this.#isNumeric
      ? ['a decimal point', 'a decimal comma']
      : ['the day first', 'the month first'];
    throw new BadDataError(
      `${quoted(text)} is not ${aType(this.column.type)} with ${styles[this.style]}, as the column is written. Spell all of its values one way.`,
    );
  }

  #exactly(plain: string, original: string): string {
    const { type } = this.column;
    const printed = this.#shortcut(plain);
    if (printed !== undefined) return printed;
    try {
      if (type.kind === 'date') {
        const date = plain.length > 10 ? plain.replace(MIDNIGHT, '') : plain;
        parseDate(date);
        return date;
      }
      const isBareDate = type.kind === 'timestamp' && plain.length === 10;
      return printedText(type, isBareDate ? `${plain}T00:00` : plain, this.#zone);
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
      const cause = error.message.replace(/^".*" /, '');
      if (type.kind === 'timestamp' && !cause.startsWith('is not')) {
        throw new BadDataError(`${quoted(original)} ${cause}.`);
      }
      return this.#refuse(original, true);
    }
  }

  #refuse(text: string, isWellSpelled = false): never {
    const { type, format } = this.column;
    let detail = '.';
    if (NULL_LIKE.test(text)) {
      detail = `. If it means no value, add nullValues: [${quoted(text)}].`;
    } else if (this.#isNumeric && isWellSpelled && /\d/.test(text)) {
      detail = ': it would have to be rounded or cut to fit.';
    } else if (format !== undefined) {
      detail = ` in the format ${quoted(format)}.`;
    } else if (isTemporal(type) && !isWellSpelled) {
      detail = `. If it is one, give the column a format, such as ${likelyFormat(text)}.`;
    }
    throw new BadDataError(`${quoted(text)} is not ${aType(type)}${detail}`);
  }

  #ambiguous(text: string, first: string, second: string): AmbiguousError {
    const settings = this.#isNumeric
      ? 'decimalMark: "." or decimalMark: ","'
      : `${yearLastFormats(text)!
          .map((format) => `format: "${format}"`)
          .join(' or ')} to the column`;
    return new AmbiguousError(`${quoted(text)} may be ${first} or ${second}. Add ${settings}.`);
  }
}

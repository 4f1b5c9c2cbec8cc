import { type ColumnType, MAX_PRECISION } from '../columns/column-type.js';
import { NUMBER_TEXT } from '../columns/exact-number.js';
import type { TimeZone } from '../time/time-zone.js';
import { ColumnReader, type Style } from './column-reader.js';
import { numberReadings } from './number-spelling.js';
import { type Cell, cellText } from './table.js';
import { timeReadings, yearLastFormats } from './time-spelling.js';

const STYLES = [0, 1] as const;
/** As many as DuckDB keeps in 64 bits. */
const LONG_DIGITS = 18;
const DOUBLE_DIGITS = 17;
const MAX_MONEY_SCALE = 4;
/** Leading zeros or a plus mark a code or a telephone number. */
const CODE = /^(?:[+-]?0\d|\+\d+$|\(\d+\)$)/;

/** The numbers of a column under one decimal mark. */
class NumberShape {
  fits = true;
  #wholeDigits = 0;
  #digits = 0;
  #minScale = Infinity;
  #maxScale = 0;
  #isScientific = false;
  #fitsLong = true;

  add(text: string | undefined): void {
    if (text === undefined) this.fits = false;
    if (text === undefined || !this.fits) return;
    const [, , whole = '', fraction = '', exponent] = NUMBER_TEXT.exec(text) ?? [];
    if (exponent !== undefined || whole + fraction === '') this.#isScientific = true;
    if (Math.abs(Number(exponent)) > 290) this.fits = false;
    if (whole.length > LONG_DIGITS)
      this.#fitsLong &&= whole.length < 20 && BigInt(whole) < 2n ** 63n;
    this.#wholeDigits = Math.max(this.#wholeDigits, whole.length);
    this.#digits = Math.max(this.#digits, (whole + fraction).replace(/^0+/, '').length);
    this.#minScale = Math.min(this.#minScale, fraction.length);
    this.#maxScale = Math.max(this.#maxScale, fraction.length);
  }

  get type(): ColumnType | undefined {
    const scale = this.#maxScale;
    const fitsDouble = this.#digits <= DOUBLE_DIGITS && this.#wholeDigits <= 15;
    if (!this.fits) return undefined;
    if (this.#isScientific) return fitsDouble ? { kind: 'double' } : undefined;
    if (scale === 0 && this.#fitsLong) return { kind: 'long' };
    const isMoney = scale === this.#minScale && scale >= 2 && scale <= MAX_MONEY_SCALE;
    if (fitsDouble && !isMoney) return { kind: 'double' };
    const needed = this.#wholeDigits + scale;
    if (needed > MAX_PRECISION) return undefined;
    return {
      kind: 'decimal',
      precision: needed <= LONG_DIGITS ? LONG_DIGITS : MAX_PRECISION,
      scale,
    };
  }
}

export interface Guess {
  readonly type: ColumnType;
  readonly format?: string;
  /** What the values leave open. */
  readonly doubt?: string;
}

/** Which types all the values of a column would load as. */
export class ColumnProfile {
  /** Under a decimal point, and under a decimal comma. */
  readonly numbers = [new NumberShape(), new NumberShape()] as const;
  /** Whether some number's value depends on the mark. */
  hasTwoValues = false;
  isEmpty = true;
  /** The cells that hold an error or bytes. */
  readonly faults = new Set<string>();
  #isBoolean = true;
  #hasTwoDates = false;
  #hasOtherSpelling = false;
  #hasClock = false;
  #times: ColumnReader[];
  readonly #formats = new Map<string, string>();
  readonly #quotesMeanText: boolean;

  constructor(zone: TimeZone, quotesMeanText: boolean) {
    this.#quotesMeanText = quotesMeanText;
    this.#times = (['date', 'timestamp'] as const).flatMap((kind) =>
      STYLES.map((style) =>
        Object.assign(new ColumnReader({ name: '', type: { kind } }, {}, zone), { style }),
      ),
    );
  }

  add(cell: Cell | undefined): void {
    const text = cellText(cell).trim();
    if (!cell || text === '') return;
    const kind = typeof cell === 'string' ? 'text' : cell.kind;
    if (kind === 'fault') {
      if (this.faults.size < 100) this.faults.add(text);
      return;
    }
    this.isEmpty = false;
    this.#isBoolean &&= /^(?:true|false)$/i.test(text);
    if (this.numbers[0].fits || this.numbers[1].fits) {
      const isNumber =
        !CODE.test(text) && (kind === 'number' || (kind === 'text' && !this.#quotesMeanText));
      const [point, comma] = !isNumber
        ? []
        : kind === 'number'
          ? [text, text]
          : numberReadings(text);
      this.hasTwoValues ||= point !== undefined && comma !== undefined && point !== comma;
      this.numbers[0].add(point);
      this.numbers[1].add(comma);
    }
    if (this.#times.length === 0) return;
    this.#times = /^\d+$/.test(text) ? [] : this.#times.filter((reader) => reader.accepts(cell));
    const formats = kind === 'text' && this.#times.length > 0 ? yearLastFormats(text) : undefined;
    if (formats) this.#formats.set(...formats);
    if (formats) this.#hasTwoDates ||= new Set(timeReadings(text)).size > 1;
    else this.#hasOtherSpelling = true;
    this.#hasClock ||= text.includes(':');
  }

  guess(mark: Style): Guess {
    if (this.isEmpty) return { type: { kind: 'string' }, doubt: 'The file has no values for it.' };
    if (this.#isBoolean) return { type: { kind: 'boolean' } };
    const number = this.numbers[mark].type;
    if (number) return { type: number };
    const kind = this.#hasClock ? 'timestamp' : 'date';
    const readers = this.#times.filter(({ column }) => column.type.kind === kind);
    if (readers.length === 0) return { type: { kind: 'string' } };
    const formats =
      this.#formats.size === 1 && !this.#hasOtherSpelling ? [...this.#formats][0] : undefined;
    const format = formats?.[readers[0]!.style!];
    if (readers.length === 1 || !this.#hasTwoDates)
      return { type: { kind }, format: readers.length === 1 ? format : undefined };
    if (!formats)
      return { type: { kind: 'string' }, doubt: 'Dates, but the day may be first or second.' };
    return { type: { kind }, format, doubt: `Check this: the values fit ${formats[1]} too.` };
  }
}

import { posix } from 'node:path';
import { DAY_MS } from '../time/duration.js';
import { type Cell, UnreadableError } from './table.js';
import { serialIso } from './time-spelling.js';
import { PLAIN_TEXT, type XlsxArchive } from './xlsx-archive.js';

export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

/** What a number format makes of a number. Zeros pad it, as for a postcode. */
type Look = 'date' | 'clock' | { readonly zeros: number } | undefined;

export const MAX_STRINGS_MB = 256;
const PLAIN_STRING = new RegExp(`<si><t(?: xml:space="preserve")?>(${PLAIN_TEXT})</t></si>`, 'y');
/** Excel computes in binary and shows this many digits. */
const SHOWN_DIGITS = 15;
/** Spelled as JavaScript would print it. */
const PRINTED_FRACTION = /^-?(?:[1-9]\d*\.|0\.(?!0{5}))\d*[1-9]$/;

function builtInLook(id: number): Look {
  if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47) || id === 32 || id === 33) return 'clock';
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58)
    ? 'date'
    : undefined;
}

function customLook(code: string): Look {
  if (/^00+$/.test(code)) return { zeros: code.length };
  const bare = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General/gi, '');
  if (/[dy]/i.test(bare)) return 'date';
  if (/[hs]/i.test(bare)) return 'clock';
  return /m/i.test(bare) ? 'date' : undefined;
}

/** Excel spells characters that XML lacks like `_x000D_`. */
export const unescaped = (text: string): string =>
  text.includes('_x')
    ? text.replace(/_x([\da-f]{4})_/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    : text;

/** Collects the text of a shared or inline string, without the phonetic guides of Japanese. */
export class RichText {
  #text = '';
  #isInText = false;
  #isPhonetic = false;

  enter(name: string, isOpening: boolean): void {
    if (name === 't') this.#isInText = isOpening;
    else if (name === 'rPh') this.#isPhonetic = isOpening;
  }

  add(text: string): void {
    if (this.#isInText && !this.#isPhonetic) this.#text += text;
  }

  take(): string {
    const text = unescaped(this.#text);
    this.#text = '';
    return text;
  }
}

async function relationships(
  archive: XlsxArchive,
  owner: string,
): Promise<{ id: string; type: string; part: string }[]> {
  const folder = posix.dirname(owner);
  const part = posix.join(folder, '_rels', `${posix.basename(owner)}.rels`);
  const found: { id: string; type: string; part: string }[] = [];
  if (archive.sizeOf(part) === undefined) return found;
  await archive.parse(part, {
    open(_, { Id, Type, Target }) {
      if (!Id || !Type || !Target) return;
      found.push({
        id: Id,
        type: posix.basename(Type),
        part: posix.resolve('/', folder, Target).slice(1),
      });
    },
  });
  return found;
}

/** What a workbook's sheets share: strings, number formats and the day that dates count from. */
export class Workbook {
  readonly sheets: Sheet[] = [];
  readonly strings: string[] = [];
  readonly #looks: Look[] = [];
  #is1904 = false;

  static async read(archive: XlsxArchive): Promise<Workbook> {
    const main = (await relationships(archive, '')).find(({ type }) => type === 'officeDocument');
    if (!main?.part.endsWith('workbook.xml')) {
      throw new UnreadableError(
        'it is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx.',
      );
    }
    const related = await relationships(archive, main.part);
    const workbook = new Workbook();
    await archive.parse(main.part, {
      open(name, attributes) {
        if (name === 'workbookPr')
          workbook.#is1904 ||= /^(1|true)$/.test(attributes.date1904 ?? '');
        if (name !== 'sheet') return;
        const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1];
        const part = related.find((each) => each.id === id && each.type === 'worksheet')?.part;
        const isHidden = /hidden/i.test(attributes.state ?? '');
        if (part) workbook.sheets.push({ name: attributes.name ?? '', part, isHidden });
      },
    });
    for (const { type, part } of related) {
      if (type === 'styles') await workbook.#readStyles(archive, part);
      if (type === 'sharedStrings') await workbook.#readStrings(archive, part);
    }
    return workbook;
  }

  /** A stored number as what its style makes of it. */
  numberCell(stored: string, style: number): Cell {
    const value = Number(stored);
    if (!Number.isFinite(value)) return { kind: 'fault', text: stored };
    const look = this.#looks[style];
    if (look === 'date') return this.#dateCell(value);
    if (look === 'clock') return clockOf(value);
    if (/^-?\d+$/.test(stored)) {
      return {
        kind: 'number',
        text: look && value >= 0 ? stored.padStart(look.zeros, '0') : stored,
      };
    }
    if (stored.length <= SHOWN_DIGITS && PRINTED_FRACTION.test(stored)) {
      return { kind: 'number', text: stored };
    }
    if (Math.abs(value) >= 10 ** SHOWN_DIGITS) {
      return { kind: 'number', text: String(value), isRounded: true };
    }
    return {
      kind: 'number',
      text: String(value),
      shown: String(Number(value.toPrecision(SHOWN_DIGITS))),
    };
  }

  #dateCell(serial: number): Cell {
    const text = serialIso(serial, this.#is1904);
    return text ? { kind: 'time', text } : { kind: 'fault', text: `the impossible date ${serial}` };
  }

  async #readStyles(archive: XlsxArchive, part: string): Promise<void> {
    const codes = new Map<number, string>();
    let section = '';
    await archive.parse(part, {
      open: (name, { numFmtId, formatCode = '' }) => {
        const id = Number(numFmtId ?? 0);
        if (/^(numFmts|cellXfs|cellStyleXfs|dxfs)$/.test(name)) section = name;
        if (name === 'numFmt' && section === 'numFmts') codes.set(id, formatCode);
        if (name !== 'xf' || section !== 'cellXfs') return;
        this.#looks.push(codes.has(id) ? customLook(codes.get(id)!) : builtInLook(id));
      },
    });
  }

  async #readStrings(archive: XlsxArchive, part: string): Promise<void> {
    if ((archive.sizeOf(part) ?? 0) > MAX_STRINGS_MB * 1_000_000) {
      throw new UnreadableError(
        `its texts are over the limit of ${MAX_STRINGS_MB} MB. Save it as CSV.`,
      );
    }
    const rich = new RichText();
    await archive.parse(part, {
      open: (name) => rich.enter(name, true),
      text: (text) => rich.add(text),
      close: (name) => (name === 'si' ? this.strings.push(rich.take()) : rich.enter(name, false)),
      shortcut: {
        after: 'si',
        take: (text, start) => {
          PLAIN_STRING.lastIndex = start;
          const found = PLAIN_STRING.exec(text);
          if (found) this.strings.push(unescaped(found[1]!));
          return found ? PLAIN_STRING.lastIndex : start;
        },
      },
    });
  }
}

/** A time of day, or a duration, whose hours may pass 24. */
function clockOf(days: number): string {
  const totalMs = Math.round(Math.abs(days) * DAY_MS);
  const hours = String(Math.floor(totalMs / 3_600_000)).padStart(2, '0');
  const rest = new Date(totalMs % 3_600_000).toISOString().slice(13, 23).replace('.000', '');
  return `${days < 0 ? '-' : ''}${hours}${rest}`;
}

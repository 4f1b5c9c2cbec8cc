import type { ColumnType } from '../columns/column-type.js';
import type { TimeZone } from '../time/time-zone.js';

/** Every day but 29 February, in the years 1000 to 9999. */
const DAY =
  '[1-9]\\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)';
const CLOCK = '(?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(?:\\.\\d{3})?';

type Shortcut = (text: string) => string | undefined;

const ifMatches = (pattern: string, print = (text: string): string => text): Shortcut => {
  const whole = new RegExp(`^(?:${pattern})$`);
  return (text) => (whole.test(text) ? print(text) : undefined);
};

/** Up to 15 digits come back from a double as they are, but for zeros at either end. */
const printedDouble = (text: string): string =>
  text.length <= 15 && text[0] !== '0' && text[text.length - 1] !== '0'
    ? text
    : String(Number(text));

const printedInstant = (text: string): string =>
  text.length === 24 && text[10] === 'T'
    ? text
    : `${text.slice(0, 10)}T${text.length > 20 ? text.slice(11, 23) : `${text.slice(11, 19)}.000`}Z`;

/**
 * Prints the commonest spellings of a type without parsing them, which is several times faster.
 * It gives undefined for any other text, and otherwise what `parseCell` and `cellText` would.
 */
export function shortcutFor(type: ColumnType, zone: TimeZone): Shortcut {
  switch (type.kind) {
    case 'int':
    case 'long':
      return ifMatches(`0|-?[1-9]\\d{0,${type.kind === 'int' ? 8 : 17}}`);
    case 'double':
      return ifMatches('(?:0|-?[1-9]\\d{0,14})(?:\\.\\d{1,20})?', printedDouble);
    case 'decimal': {
      const { precision, scale } = type;
      const whole = precision > scale ? `0|-?[1-9]\\d{0,${precision - scale - 1}}` : '0';
      return ifMatches(`(?:${whole})${scale > 0 ? `\\.\\d{${scale}}` : ''}`);
    }
    case 'date':
      return ifMatches(DAY);
    case 'timestamp':
      return ifMatches(`${DAY}[T ]${CLOCK}Z${zone.name === 'UTC' ? '?' : ''}`, printedInstant);
    default:
      return () => undefined;
  }
}

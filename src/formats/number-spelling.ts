/** A text's two readings, in the plain spelling. One that the text rules out is undefined. */
export type Readings = readonly [first: string | undefined, second: string | undefined];

const pattern = (mark: string, group: string): RegExp =>
  new RegExp(
    // The third way of grouping is India's: 12,34,567.
    `^([+-]?)(?=[${mark}]?\\d)(\\d*|[1-9]\\d{0,2}([${group} '’\u00a0\u2009\u202f])\\d{3}(?:\\3\\d{3})*|[1-9]\\d?(?:,\\d\\d)+,\\d{3})(?:[${mark}](\\d*))?([eE][+-]?\\d+)?$`,
  );

const WITH_POINT = pattern('.', ',');
const WITH_COMMA = pattern(',', '.');
const NOT_FINITE = /^(?:nan|([+-]?)inf(?:inity)?)$/i;
const FULL_WIDTH = /[\uff0b-\uff19]/g;

function plainly(match: RegExpExecArray | null): string | undefined {
  if (!match) return undefined;
  const [, sign, whole, , fraction, exponent = ''] = match;
  return `${sign}${whole!.replace(/\D/g, '')}${fraction ? `.${fraction}` : ''}${exponent}`;
}

/** A number as read with a decimal point, and with a decimal comma. */
export function numberReadings(text: string): Readings {
  const special = NOT_FINITE.exec(text);
  if (special) {
    const name = special[1] === undefined ? 'NaN' : `${special[1].replace('+', '')}Infinity`;
    return [name, name];
  }
  const signed = text
    .replace(FULL_WIDTH, (character) => character.normalize('NFKC'))
    .replaceAll('\u2212', '-')
    // Accountants put a negative number in brackets, or its sign last.
    .replace(/^\((.*)\)$|^(.*)-$/, '-$1$2');
  const withPoint = plainly(WITH_POINT.exec(signed));
  return [withPoint, /,.*,/.test(signed) ? undefined : plainly(WITH_COMMA.exec(signed))];
}

const [QUOTE, BACKSLASH, COMMA, SPACE, LINE_FEED] = Buffer.from('"\\, \n');
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');

/**
 * Turns a JSON value, or an array of them, into JSON Lines in place. Parsing and printing would
 * round longs. Throws a SyntaxError, having changed nothing.
 */
export function jsonToLines(bytes: Buffer): void {
  const isArray = Array.isArray(JSON.parse(new TextDecoder().decode(bytes)));
  for (let at = 0, depth = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === LINE_FEED) {
      bytes[at] = SPACE!;
    } else if (!isArray) {
      // A single value only has to lose its line breaks.
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (depth++ === 0) bytes.fill(SPACE!, 0, at + 1);
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
      if (--depth === 0) bytes[at] = SPACE!;
    } else if (byte === COMMA && depth === 1) {
      bytes[at] = LINE_FEED!;
    }
  }
}

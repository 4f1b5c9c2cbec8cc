/** `replaceAll` would keep some 90 bytes for each match, until the text is next read. */
const replaced = (text: string, from: string, to: string): string =>
  text.includes(from) ? text.split(from).join(to) : text;

/** A text as a quoted field. */
export const inQuotes = (text: string): string => `"${replaced(text, '"', '""')}"`;

/** The text that stands between a field's quotes. */
export const undoubled = (inside: string): string => replaced(inside, '""', '"');

import { printedValues } from '../../events/printed-row.js';
import type { TextRecord } from '../reports.js';

const textOf = (json: string): string | null =>
  json === 'null' || json.startsWith('"') ? JSON.parse(json) : json;

/** A printed row with each value as text, so that no reader rounds a long. */
export const textRecordOf = (line: string): TextRecord =>
  Object.fromEntries([...printedValues(line)].map(([name, json]) => [name, textOf(json)]));

export const MAX_SHOWN_CHARACTERS = 10_000;

export const hasLongValue = (record: TextRecord): boolean =>
  Object.values(record).some((text) => text !== null && text.length > MAX_SHOWN_CHARACTERS);

/** A record may hold megabytes, and a page shows many. */
export const shortened = (record: TextRecord): TextRecord =>
  Object.fromEntries(
    Object.entries(record).map(([name, text]) => [
      name,
      text && text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text,
    ]),
  );

import type { ColumnType } from '../columns/column-type.js';
import type { Parameter } from './target.js';

/** A value's printed text as both databases take it. Times have one width, so they sort as text. */
export function toStored(type: ColumnType, text: string): Parameter {
  switch (type.kind) {
    case 'boolean':
      return text === 'true' ? '1' : '0';
    case 'double':
      return text === 'NaN' ? text : Number(text);
    case 'timestamp':
      return `${text.slice(0, -1).padEnd(26, '0')}Z`;
    default:
      return text;
  }
}

/** The text that Lakeweir prints for a stored value. */
export function fromStored(type: ColumnType, text: string): string {
  switch (type.kind) {
    case 'boolean':
      return text === '0' ? 'false' : 'true';
    case 'double':
      return text === '-0' ? text : String(Number(text));
    case 'timestamp':
      return text.length === 27 && text.endsWith('000Z') ? `${text.slice(0, 23)}Z` : text;
    default:
      return text;
  }
}

export const storedTime = (timeMs: number): string =>
  String(toStored({ kind: 'timestamp' }, new Date(timeMs).toISOString()));

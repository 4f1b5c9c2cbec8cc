import type { Column } from './column-type.js';

/** What every staged row has after its entity's columns. */
export const STAGE_COLUMNS: readonly Column[] = [
  { name: 'as_of_date', type: { kind: 'date' } },
  { name: '_file', type: { kind: 'string' } },
  { name: '_staged_at', type: { kind: 'timestamp' } },
  { name: '_seq', type: { kind: 'long' } },
  { name: '_deleted', type: { kind: 'boolean' } },
];

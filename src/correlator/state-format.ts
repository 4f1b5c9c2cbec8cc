/**
 * The saved state of a table partition's monitors is a snapshot followed by changes:
 *
 *   state   = version, shapes as JSON, then changes; each commit adds one
 *   change  = notes, a section for each shape, then the CRC-32 of all bytes since the last one
 *   notes   = what the partition keeps besides its monitors; the last hold, and version 1 has none
 *   section = three counts, removed ids, 0, kept ids, 0, added values, 0
 *   value   = tag, [offset, time, key if it starts a write], cell
 *
 * Numbers are varints, and a value's id is its place among those added to its monitor, from 1.
 * Offset and time are differences from the write before in the section.
 */
import { crc32 } from 'node:zlib';
import { typeName } from '../columns/column-type.js';
import type { MonitorRules } from './rules.js';

export const STATE_VERSION = 2;

export const CHECKSUM_BYTES = 4;

export function checksumOf(bytes: Buffer): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(bytes));
  return checksum;
}

export const STARTS_WRITE = 1;
export const IS_KEPT = 2;

/** Never 0, which ends the section. */
export const tagOf = (column: number, flags: number): number => ((column + 1) << 2) | flags;
export const columnOfTag = (tag: number): number => (tag >> 2) - 1;

/** What a monitor's saved values mean. */
export interface SavedShape {
  readonly name: string;
  readonly columns: readonly (readonly [name: string, type: string])[];
  readonly key: readonly string[];
  readonly watch: readonly string[];
  readonly deleteOnGet: boolean;
  readonly onRepeat: string;
}

export const shapeOf = ({
  name,
  columns,
  key,
  watch,
  deleteOnGet,
  onRepeat,
}: MonitorRules): SavedShape => ({
  name,
  columns: columns.map((column) => [column.name, typeName(column.type)]),
  key,
  watch,
  deleteOnGet,
  onRepeat,
});

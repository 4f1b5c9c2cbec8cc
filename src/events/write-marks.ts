/**
 * Besides producers' writes, a writes topic holds two kinds of record that Lakeweir adds.
 * Each has one header, whose value is varints: the kind, then its fields.
 */
import { ByteWriter } from '../bytes/byte-writer.js';
import { BadDataError } from '../diagnostics/errors.js';
import type { Header } from '../log/outbox.js';
import type { RecordCursor } from '../log/record-cursor.js';

/** The most that one write may take. */
export const MAX_WRITE_BYTES = 2 ** 20;

export function checkWriteSize(bytes: number): void {
  if (bytes > MAX_WRITE_BYTES) throw new BadDataError('the write is over the limit of 1 MiB');
}

export type WriteMark =
  /** Every write from before `timeMs` is in its home partition, ahead of this record. */
  | { readonly kind: 'tick'; readonly timeMs: number }
  /** A copy of a write that came on another partition, with its position and time there. */
  | {
      readonly kind: 'forwarded';
      readonly timeMs: number;
      readonly partition: number;
      readonly offset: number;
    };

const TICK = 1;
const FORWARDED = 2;
const header = { name: Buffer.from('lakeweir'), value: new ByteWriter() };

/** Valid until the next call. */
export function markHeader(mark: WriteMark): Header {
  const { value } = header;
  value.length = 0;
  value.varint(mark.kind === 'tick' ? TICK : FORWARDED);
  value.varint(mark.timeMs);
  if (mark.kind === 'forwarded') {
    value.varint(mark.partition);
    value.varint(mark.offset);
  }
  return header;
}

export function markOf(record: RecordCursor): WriteMark | undefined {
  const reader = record.header(header.name);
  if (!reader) return undefined;
  const kind = reader.varint();
  if (kind !== TICK && kind !== FORWARDED)
    throw new BadDataError('the header "lakeweir" is reserved');
  const timeMs = reader.varint();
  if (kind === TICK) return { kind: 'tick', timeMs };
  return { kind: 'forwarded', timeMs, partition: reader.varint(), offset: reader.varint() };
}

/**
 * Besides producers' writes, a writes topic holds records that Lakeweir adds.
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

interface Origin {
  readonly partition: number;
  readonly offset: number;
}

export type WriteMark =
  /** Every write from before `timeMs` is in its home partition, ahead of this record. */
  | { readonly kind: 'tick'; readonly timeMs: number }
  /** A copy of a write that came on another partition, with its position and time there. */
  | ({ readonly kind: 'forwarded'; readonly timeMs: number } & Origin)
  /** A write made from a record of one of the table's sources. */
  | ({ readonly kind: 'sourced'; readonly topic: Buffer } & Origin);

const KINDS = ['tick', 'forwarded', 'sourced'] as const;
const header = { name: Buffer.from('lakeweir'), value: new ByteWriter() };

/** Valid until the next call. */
export function markHeader(mark: WriteMark): Header {
  const { value } = header;
  value.length = 0;
  value.varint(KINDS.indexOf(mark.kind) + 1);
  if (mark.kind === 'sourced') value.sized(mark.topic, 0, mark.topic.length);
  else value.varint(mark.timeMs);
  if (mark.kind !== 'tick') {
    value.varint(mark.partition);
    value.varint(mark.offset);
  }
  return header;
}

export function markOf(record: RecordCursor): WriteMark | undefined {
  const reader = record.header(header.name);
  if (!reader) return undefined;
  const kind = KINDS[reader.varint() - 1];
  switch (kind) {
    case 'tick':
      return { kind, timeMs: reader.varint() };
    case 'forwarded':
      return { kind, timeMs: reader.varint(), partition: reader.varint(), offset: reader.varint() };
    case 'sourced':
      return { kind, topic: reader.sized(), partition: reader.varint(), offset: reader.varint() };
    default:
      throw new BadDataError('the header "lakeweir" is reserved');
  }
}

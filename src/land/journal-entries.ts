/** What ingesting stores in Stage's commits. The ledger and the audit events both follow from it. */
import type { Diqm, Dpqm } from '../events/land-events.js';
import type { RejectedRow } from '../formats/batch.js';
import type { Mode } from '../topology/entity-schema.js';
import type { LandFile } from './land-file.js';

export type FileStatus = 'staged' | 'waiting' | 'held' | 'withdrawn' | 'reverted';

export type HoldCause =
  | 'not-a-file'
  | 'ambiguous-name'
  | 'duplicate'
  | 'bad-file'
  | 'would-empty'
  | 'older-date'
  | 'same-date';

export type FileRecord = Omit<Diqm, '_id'> & { readonly kind: 'DIQM'; readonly status: FileStatus };

export type BatchRecord = Omit<Dpqm, '_id'> & {
  readonly kind: 'DPQM';
  readonly status: 'staged' | 'reverted';
  readonly mode: Mode;
};

export interface FileEntry {
  readonly kind: 'file';
  readonly record: FileRecord;
  /** See `LandFile`. */
  readonly identity: string;
  readonly cause?: HoldCause;
  /** A digest of all that went into a failed batch. Only when it changes can a retry succeed. */
  readonly attempt?: string;
  /** The date that a held file without one was given. It keeps it, and joins no later day's batch. */
  readonly foundOn?: string;
}

export interface BatchEntry {
  readonly kind: 'batch';
  readonly record: BatchRecord;
  /** Where Stage stood before the batch, which is where a revert takes it. */
  readonly priorSeq: number;
}

export interface RejectedEntry extends RejectedRow {
  readonly kind: 'rejected';
}

export type JournalEntry = FileEntry | BatchEntry | RejectedEntry;

export const isoTime = (timeMs: number): string => new Date(timeMs).toISOString();

export const fileRecord = (
  entity: string,
  file: LandFile,
  nowMs: number,
  { status, ...facts }: Pick<FileRecord, 'status'> & Partial<FileRecord>,
): FileRecord => ({
  kind: 'DIQM',
  entity,
  file: file.name,
  status,
  batch: null,
  asOf: null,
  rows: null,
  bytes: file.bytes,
  sha256: null,
  archivedAs: null,
  landedAt: isoTime(file.changedAtMs),
  recordedAt: isoTime(nowMs),
  reason: null,
  ...facts,
});

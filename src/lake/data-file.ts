import { randomUUID } from 'node:crypto';
import type { Add, Remove } from './delta-actions.js';

/** A Parquet file of Stage. The `_seq` ranges of one version's files never overlap. */
export interface DataFile {
  readonly path: string;
  readonly size: number;
  readonly writtenAtMs: number;
  readonly rows: number;
  readonly firstSeq: number;
  readonly lastSeq: number;
  /** How many of the table's fields it has. Those added later are null in its rows. */
  readonly width: number;
}

/** The name tells which commit the file was written for, so that leftovers can be told apart. */
export const newDataPath = (version: number): string => `part-${version}-${randomUUID()}.parquet`;

/** Undefined for a name that `newDataPath` didn't make. */
export function versionOfDataPath(path: string): number | undefined {
  const match = /^part-(\d+)-[0-9a-f-]{36}\.parquet$/.exec(path);
  return match ? Number(match[1]) : undefined;
}

export const toAdd = (file: DataFile, dataChange: boolean): Add => ({
  path: file.path,
  partitionValues: {},
  size: file.size,
  modificationTime: file.writtenAtMs,
  dataChange,
  stats: JSON.stringify({
    numRecords: file.rows,
    minValues: { _seq: file.firstSeq },
    maxValues: { _seq: file.lastSeq },
    nullCount: { _seq: 0 },
  }),
  tags: { 'lakeweir.width': String(file.width) },
});

export const toRemove = (file: DataFile, dataChange: boolean, nowMs: number): Remove => ({
  path: file.path,
  deletionTimestamp: nowMs,
  dataChange,
  extendedFileMetadata: true,
  partitionValues: {},
  size: file.size,
});

export function fromAdd(add: Add): DataFile {
  const stats = JSON.parse(add.stats);
  return {
    path: add.path,
    size: add.size,
    writtenAtMs: add.modificationTime,
    rows: stats.numRecords,
    firstSeq: stats.minValues._seq,
    lastSeq: stats.maxValues._seq,
    width: Number(add.tags['lakeweir.width']),
  };
}

export const totalRows = (files: readonly DataFile[]): number =>
  files.reduce((sum, file) => sum + file.rows, 0);

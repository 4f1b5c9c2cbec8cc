/** The parts of the Delta protocol that Stage uses, and what Lakeweir adds in `commitInfo`. */

export const PROTOCOL = { minReaderVersion: 1, minWriterVersion: 2 } as const;

/** The version of `CommitNote`, and of the meaning of Stage's own columns. */
export const STAGE_FORMAT = 1;

export interface MetaData {
  readonly id: string;
  readonly name: string;
  readonly format: { readonly provider: 'parquet'; readonly options: Record<string, string> };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: Readonly<Record<string, string>>;
  readonly createdTime: number;
}

export interface Add {
  readonly path: string;
  readonly partitionValues: Record<string, string>;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  readonly stats: string;
  readonly tags: { readonly 'lakeweir.width': string };
}

export interface Remove {
  readonly path: string;
  readonly deletionTimestamp: number;
  readonly dataChange: boolean;
  readonly extendedFileMetadata: true;
  readonly partitionValues: Record<string, string>;
  readonly size: number;
}

export type CommitKind = 'append' | 'overwrite' | 'revert' | 'compact' | 'sweep';

/** An overwrite or a revert: the only commits after which Stage lacks rows that it had. */
export interface BreakLink {
  readonly version: number;
  /** The first number that the commit used. A cursor below it has not seen the commit. */
  readonly seq: number;
}

export interface CommitNote {
  readonly format: number;
  readonly stageId: string;
  readonly kind: CommitKind;
  /** The highest number used before the commit, and after it. */
  readonly priorSeq: number;
  readonly seq: number;
  /** The latest break before this commit, so that readers can skip from one to the next. */
  readonly priorBreak?: BreakLink;
  /** After a revert, Stage is as it was at this number. */
  readonly restoredSeq?: number;
  /** Versions before this one may have lost their files. */
  readonly oldestKeptVersion: number;
  /** What the writer recorded with the commit, for the ledger and the relay. */
  readonly journal: readonly unknown[];
}

export interface CommitInfo {
  readonly timestamp: number;
  readonly operation: string;
  readonly operationParameters: Record<string, string>;
  readonly engineInfo: string;
  /** Random. Commits of Lakeweir 0.1.0 have none. */
  readonly txnId?: string;
  readonly lakeweir?: CommitNote;
}

/** One line of a commit file, or one row of a checkpoint. Exactly one field is set. */
export interface Action {
  readonly commitInfo?: CommitInfo;
  readonly protocol?: typeof PROTOCOL;
  readonly metaData?: MetaData;
  readonly add?: Add;
  readonly remove?: Remove;
  readonly txn?: { readonly appId: string; readonly version: number };
}

export const logPath = (version: number, suffix: 'json' | 'checkpoint.parquet'): string =>
  `_delta_log/${String(version).padStart(20, '0')}.${suffix}`;

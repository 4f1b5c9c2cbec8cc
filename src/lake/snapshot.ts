import type { Commit } from './commit-log.js';
import { type DataFile, fromAdd, toAdd } from './data-file.js';
import { type Action, type BreakLink, type MetaData, PROTOCOL } from './delta-actions.js';

/** Stage at one version. */
export interface Snapshot {
  /** -1 before the first commit. */
  readonly version: number;
  /** Empty before the first commit. */
  readonly stageId: string;
  /** Of the commit with this version. Empty before the first. */
  readonly commitId: string;
  readonly metaData?: MetaData;
  /** In `_seq` order. */
  readonly files: readonly DataFile[];
  /** What writers saved with their rows, such as the next offset of each input partition. */
  readonly offsets: Readonly<Record<string, number>>;
  /** The highest number used so far. It rises with every change to the rows, a revert too. */
  readonly seq: number;
  readonly lastBreak?: BreakLink;
  readonly oldestKeptVersion: number;
}

export const EMPTY_SNAPSHOT: Snapshot = {
  version: -1,
  stageId: '',
  commitId: '',
  files: [],
  offsets: {},
  seq: 0,
  oldestKeptVersion: 0,
};

/** The snapshot at `commit`, given the actions that lead there from `base`. */
export function advance(base: Snapshot, actions: readonly Action[], commit: Commit): Snapshot {
  const files = new Map(base.files.map((file) => [file.path, file]));
  const offsets = { ...base.offsets };
  let metaData = base.metaData;
  for (const action of actions) {
    if (action.add) files.set(action.add.path, fromAdd(action.add));
    if (action.remove) files.delete(action.remove.path);
    if (action.txn) offsets[action.txn.appId] = action.txn.version;
    metaData = action.metaData ?? metaData;
  }
  const { version, stageId, seq, oldestKeptVersion } = commit;
  const breaks = commit.kind === 'overwrite' || commit.kind === 'revert';
  return {
    version,
    stageId,
    commitId: commit.id,
    metaData,
    files: [...files.values()].sort((a, b) => a.firstSeq - b.firstSeq),
    offsets,
    seq,
    lastBreak: breaks ? { version, seq: commit.priorSeq + 1 } : commit.priorBreak,
    oldestKeptVersion,
  };
}

/** The fewest actions that lead to a snapshot from nothing. */
export const actionsOf = (snapshot: Snapshot): Action[] => [
  { protocol: PROTOCOL },
  { metaData: snapshot.metaData },
  ...Object.entries(snapshot.offsets).map(([appId, version]) => ({ txn: { appId, version } })),
  ...snapshot.files.map((file) => ({ add: toAdd(file, false) })),
];

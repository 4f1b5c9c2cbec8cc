import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Commit, CommitLog } from '../lake/commit-log.js';
import { SqliteFile, sqliteFault } from '../sqlite/sqlite-file.js';
import type { BatchEntry, FileEntry, JournalEntry } from './journal-entries.js';

/** Change it with the tables: an index of another layout is rebuilt. */
const LAYOUT = 1;
const COMMITS_PER_STEP = 500;

/** A file that is waiting or held has batch 0, and a withdrawn one -1. */
const TABLES = `
  CREATE TABLE IF NOT EXISTS position (version INTEGER, stamp TEXT);
  CREATE TABLE IF NOT EXISTS files (
    name TEXT, batch INTEGER, status TEXT, sha256 TEXT, entry TEXT, UNIQUE (name, batch));
  CREATE INDEX IF NOT EXISTS files_by_content ON files (sha256);
  CREATE INDEX IF NOT EXISTS files_by_batch ON files (batch);
  CREATE TABLE IF NOT EXISTS batches (
    batch INTEGER PRIMARY KEY, status TEXT, mode TEXT, as_of TEXT, entry TEXT);
  CREATE INDEX IF NOT EXISTS batches_by_mode ON batches (status, mode, batch);
  CREATE INDEX IF NOT EXISTS batches_by_date ON batches (status, as_of);`;

const stampOf = (commit: Commit | undefined): string =>
  `${LAYOUT} ${commit?.stageId} ${commit?.timeMs}`;

function openIndex(path: string): SqliteFile {
  const index = new SqliteFile(path, { timeout: 60_000 });
  try {
    index.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; ${TABLES}`);
    return index;
  } catch (error) {
    index.close();
    throw error;
  }
}

/** An index of the journal in an entity's commits. It is a cache: a lost one is built again. */
export class Ledger {
  readonly #log: CommitLog;
  readonly #index: SqliteFile;

  /** Without a path, the index is in memory. */
  constructor(log: CommitLog, path?: string) {
    this.#log = log;
    if (path) mkdirSync(dirname(path), { recursive: true });
    try {
      this.#index = openIndex(path ?? ':memory:');
    } catch (error) {
      if (!path || sqliteFault(error) !== 'damaged') throw error;
      for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true });
      this.#index = openIndex(path);
    }
  }

  /** Takes in the commits made since the last call, by any process. */
  async catchUp(): Promise<void> {
    const known = this.#position();
    if (known && stampOf(await this.#log.find(known.version)) !== known.stamp) {
      this.#index.exec('BEGIN; DELETE FROM position; DELETE FROM files; DELETE FROM batches; END');
    }
    const commits: Commit[] = [];
    for await (const commit of this.#log.from((this.#position()?.version ?? -1) + 1)) {
      if (commits.push(commit) === COMMITS_PER_STEP) this.#apply(commits.splice(0));
    }
    if (commits.length > 0) this.#apply(commits);
  }

  /** DIQM: each file's latest status, oldest first. */
  files(): FileEntry[] {
    return this.#entries('files ORDER BY rowid');
  }

  /** DPQM, from a batch on. */
  batches(first = 1): BatchEntry[] {
    return this.#entries('batches WHERE batch >= ? ORDER BY batch', first);
  }

  /** A page of DIQM and one of DPQM, newest first. */
  latest(limit: number, offset: number): { files: FileEntry[]; batches: BatchEntry[] } {
    return {
      files: this.#entries('files ORDER BY rowid DESC LIMIT ? OFFSET ?', limit, offset),
      batches: this.#entries('batches ORDER BY batch DESC LIMIT ? OFFSET ?', limit, offset),
    };
  }

  filesOfBatch(batch: number): FileEntry[] {
    return this.#entries('files WHERE batch = ? ORDER BY rowid', batch);
  }

  /** The files that were waiting or held when last seen, by name. */
  pendingFiles(): Map<string, FileEntry> {
    return new Map(this.filesOfBatch(0).map((entry) => [entry.record.file, entry]));
  }

  /** The latest file of this name that a batch took, even if that was reverted. */
  lastTaken(name: string): FileEntry | undefined {
    return this.#first('files WHERE name = ? AND batch > 0 ORDER BY batch DESC', name);
  }

  stagedWithContent(sha256: string): FileEntry | undefined {
    return this.#first("files WHERE sha256 = ? AND status = 'staged'", sha256);
  }

  lastBatch(): BatchEntry | undefined {
    return this.#first('batches ORDER BY batch DESC');
  }

  lastStagedBatch(): BatchEntry | undefined {
    return this.#first("batches WHERE +status = 'staged' ORDER BY batch DESC");
  }

  lastOverwrite(): BatchEntry | undefined {
    return this.#first(
      "batches WHERE status = 'staged' AND mode = 'end-of-day' ORDER BY batch DESC",
    );
  }

  /** Of the batches whose rows Stage holds, the one with the latest date. */
  newestBatch(): BatchEntry | undefined {
    const first = this.lastOverwrite()?.record.batch ?? 0;
    return this.#first(
      "batches WHERE status = 'staged' AND +batch >= ? ORDER BY as_of DESC",
      first,
    );
  }

  close(): void {
    this.#index.close();
  }

  #apply(commits: readonly Commit[]): void {
    this.#index.transact('IMMEDIATE', () => {
      // Another process may have got further meanwhile.
      const known = this.#position()?.version ?? -1;
      const fresh = commits.filter((commit) => commit.version > known);
      if (fresh[0]?.version !== known + 1) return;
      for (const entry of fresh.flatMap((commit) => commit.journal))
        this.#add(entry as JournalEntry);
      const last = fresh.at(-1)!;
      this.#index.run(
        'REPLACE INTO position (rowid, version, stamp) VALUES (1, ?, ?)',
        last.version,
        stampOf(last),
      );
    });
  }

  #add(entry: JournalEntry): void {
    const json = JSON.stringify(entry);
    if (entry.kind === 'batch') {
      const { batch, status, mode, asOf } = entry.record;
      const values = [batch, status, mode, asOf ?? null, json];
      this.#index.run('REPLACE INTO batches VALUES (?, ?, ?, ?, ?)', ...values);
    } else if (entry.kind === 'file') {
      const { file, batch, status, sha256 } = entry.record;
      if (status !== 'reverted') {
        this.#index.run('DELETE FROM files WHERE name = ? AND batch = 0', file);
      }
      const values = [
        file,
        batch ?? (status === 'withdrawn' ? -1 : 0),
        status,
        sha256 ?? null,
        json,
      ];
      this.#index.run(
        `INSERT INTO files VALUES (?, ?, ?, ?, ?) ON CONFLICT
         DO UPDATE SET status = excluded.status, sha256 = excluded.sha256, entry = excluded.entry`,
        ...values,
      );
    }
  }

  #position(): { version: number; stamp: string } | undefined {
    return this.#index.rows<never>('SELECT version, stamp FROM position')[0];
  }

  #entries<Entry>(from: string, ...values: (string | number)[]): Entry[] {
    const texts = this.#index.column<string>(`SELECT entry FROM ${from}`, ...values);
    return texts.map((text) => JSON.parse(text));
  }

  #first<Entry>(from: string, ...values: (string | number)[]): Entry | undefined {
    return this.#entries<Entry>(`${from} LIMIT 1`, ...values)[0];
  }
}

import { writeFile } from 'node:fs/promises';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlReadPath, sqlString, sqlWritePath } from '../duckdb/sql-text.js';
import { type Action, logPath } from './delta-actions.js';
import { actionsOf, type Snapshot } from './snapshot.js';
import type { Storage } from './storage.js';

/** Checkpoints are at the multiples of this version, except where a crash skipped one. */
export const CHECKPOINT_INTERVAL = 50;

const LAST_CHECKPOINT = '_delta_log/_last_checkpoint';
const TEXT_MAP = 'MAP(VARCHAR, VARCHAR)';

const ACTION_STRUCTURE = {
  txn: { appId: 'VARCHAR', version: 'BIGINT', lastUpdated: 'BIGINT' },
  add: {
    path: 'VARCHAR',
    partitionValues: TEXT_MAP,
    size: 'BIGINT',
    modificationTime: 'BIGINT',
    dataChange: 'BOOLEAN',
    stats: 'VARCHAR',
    tags: TEXT_MAP,
  },
  remove: { path: 'VARCHAR', deletionTimestamp: 'BIGINT', dataChange: 'BOOLEAN' },
  metaData: {
    id: 'VARCHAR',
    name: 'VARCHAR',
    format: { provider: 'VARCHAR', options: TEXT_MAP },
    schemaString: 'VARCHAR',
    partitionColumns: ['VARCHAR'],
    configuration: TEXT_MAP,
    createdTime: 'BIGINT',
  },
  protocol: { minReaderVersion: 'INTEGER', minWriterVersion: 'INTEGER' },
};

/** Delta checkpoints. They only save time: the commit files say the same. */
export class Checkpoints {
  readonly #storage: Storage;
  readonly #database: DuckDb;

  constructor(storage: Storage, database: DuckDb) {
    this.#storage = storage;
    this.#database = database;
  }

  /** 0 when there is none. */
  async latestVersion(): Promise<number> {
    const pointer = await this.#storage.read(LAST_CHECKPOINT);
    return Number(/"version":(\d+)/.exec(String(pointer))?.[1] ?? 0);
  }

  /** Undefined when the version has no checkpoint that can be read. */
  async read(version: number): Promise<Action[] | undefined> {
    try {
      const [path] = await this.#storage.localPaths([logPath(version, 'checkpoint.parquet')]);
      const rows = await this.#database.rows<{ json: string }>(
        `SELECT to_json(action)::VARCHAR AS json
         FROM read_parquet(${sqlReadPath(path!)}, hive_partitioning = false) action`,
      );
      return rows.map((row) => JSON.parse(row.json));
    } catch {
      return undefined;
    }
  }

  async write(snapshot: Snapshot): Promise<void> {
    const actions = actionsOf(snapshot);
    const list = `from_json(${sqlString(JSON.stringify(actions))},
      ${sqlString(JSON.stringify([ACTION_STRUCTURE]))})`;
    await this.#storage.put(logPath(snapshot.version, 'checkpoint.parquet'), (path) =>
      this.#database.run(
        `COPY (SELECT action.* FROM (SELECT unnest(${list}) AS action))
         TO ${sqlWritePath(path)} (FORMAT parquet)`,
      ),
    );
    const pointer = JSON.stringify({ version: snapshot.version, size: actions.length });
    await this.#storage.put(LAST_CHECKPOINT, (path) => writeFile(path, pointer));
  }
}

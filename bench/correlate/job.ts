export const PARTITIONS = 6;
export const COMMIT_INTERVAL_MS = 100;
export const COLUMNS = ['a', 'b', 'c', 'd'] as const;

const id = { name: 'id', type: 'string' };
const values = COLUMNS.map((name) => ({ name, type: ['null', 'double'], default: null }));

export const WRITE_SCHEMA = {
  type: 'record',
  namespace: 'bench',
  name: 'Reading',
  fields: [id, ...values],
};

/** The peer's. Lakeweir registers its own. */
export const TUPLE_SCHEMA = {
  type: 'record',
  namespace: 'bench',
  name: 'Ready',
  fields: [id, ...values, { ...id, name: '_id' }],
};

/** How many keys get all their columns, and how many of them wait at a time. */
export interface Load {
  readonly keys: number;
  readonly pending: number;
}

/** One side's run of one case. */
export interface Job {
  /** Unique to the run, and the start of each of its topics' names. */
  readonly name: string;
  readonly input: string;
  readonly output: string;
  readonly brokers: readonly string[];
  readonly registry: string;
  readonly writeSchemaId: number;
  readonly tupleSchemaId: number;
  readonly warmUp: Load;
  readonly timed: Load;
  /** For the side's own files. */
  readonly folder: string;
}

/** The table, its monitor and the producers' habits. Both Java programs get these as properties. */
export interface Workload {
  readonly partitions: number;
  /** All are watched doubles. Each write brings every fourth one. */
  readonly columns: readonly string[];
  /** 12 characters; 113; a device and a time; or the same key for every write. */
  readonly key: 'short' | 'long' | 'composite' | 'hot';
  readonly keyless: boolean;
  readonly format: 'avro' | 'json';
  readonly compression: 'none' | 'lz4' | 'zstd';
  readonly deleteOnGet: boolean;
  /** 0 for no limit. */
  readonly lifetimeMs: number;
}

export const HEADLINE: Workload = {
  partitions: 6,
  columns: ['a', 'b', 'c', 'd'],
  key: 'short',
  keyless: false,
  format: 'avro',
  compression: 'none',
  deleteOnGet: true,
  lifetimeMs: 0,
};

export const javaProperties = (properties: object): string[] =>
  Object.entries(properties).map(([name, value]) => `-D${name}=${value}`);

/** The producers' schema, and that of the peer's tuples. Lakeweir registers its own. */
export function schemasOf({ key, columns }: Workload): { write: object; tuple: object } {
  const at = { name: 'at', type: { type: 'long', logicalType: 'timestamp-micros' } };
  const fields = [
    { name: 'id', type: 'string' },
    ...(key === 'composite' ? [at] : []),
    ...columns.map((name) => ({ name, type: ['null', 'double'], default: null })),
  ];
  const record = { type: 'record', namespace: 'bench' };
  return {
    write: { ...record, name: 'Reading', fields },
    tuple: { ...record, name: 'Ready', fields: [...fields, { name: '_id', type: 'string' }] },
  };
}

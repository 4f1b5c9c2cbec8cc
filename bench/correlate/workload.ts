/** The table, its monitor and the producers' habits. Both Java programs get these as properties. */
export interface Workload {
  readonly partitions: number;
  /** All are watched. Each write brings every fourth one. */
  readonly columns: readonly string[];
  /** The columns are doubles, or else `MIXED_TYPES` in turn. */
  readonly mixed: boolean;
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
  mixed: false,
  key: 'short',
  keyless: false,
  format: 'avro',
  compression: 'none',
  deleteOnGet: true,
  lifetimeMs: 0,
};

/** A column's type, and Avro's in a write and, where it differs, in a tuple. */
type ColumnTypes = readonly [column: string, write: unknown, tuple?: unknown];

const MICROS = { type: 'long', logicalType: 'timestamp-micros' };
const MIXED_TYPES: readonly ColumnTypes[] = [
  ['decimal(12,2)', { type: 'bytes', logicalType: 'decimal', precision: 12, scale: 2 }],
  ['timestamp', { type: 'long', logicalType: 'timestamp-millis' }, MICROS],
  ['date', { type: 'int', logicalType: 'date' }],
  ['long', 'int', 'long'],
];

export const typesOf = ({ mixed }: Workload, column: number): ColumnTypes =>
  mixed ? MIXED_TYPES[column % MIXED_TYPES.length]! : ['double', 'double'];

export const javaProperties = (properties: object): string[] =>
  Object.entries(properties).map(([name, value]) => `-D${name}=${value}`);

/** The producers' schema, and that of the peer's tuples. Lakeweir registers its own. */
export function schemasOf(workload: Workload): { write: object; tuple: object } {
  const fields = (of: 'write' | 'tuple'): object[] => [
    { name: 'id', type: 'string' },
    ...(workload.key === 'composite' ? [{ name: 'at', type: MICROS }] : []),
    ...workload.columns.map((name, column) => {
      const [, write, tuple = write] = typesOf(workload, column);
      return { name, type: ['null', { write, tuple }[of]], default: null };
    }),
  ];
  const record = { type: 'record', namespace: 'bench' };
  return {
    write: { ...record, name: 'Reading', fields: fields('write') },
    tuple: {
      ...record,
      name: 'Ready',
      fields: [...fields('tuple'), { name: '_id', type: 'string' }],
    },
  };
}

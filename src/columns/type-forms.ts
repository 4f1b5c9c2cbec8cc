import type { ColumnType } from './column-type.js';

export type AvroType =
  string | { type: string; logicalType: string; precision?: number; scale?: number };

/** How each system names a column's type. */
export interface TypeForms {
  readonly avro: AvroType;
  readonly duckdb: string;
  readonly delta: string;
  readonly postgres: string;
  /** Decimals, dates and timestamps are text there, since SQLite has no exact type for them. */
  readonly sqlite: 'TEXT' | 'INTEGER' | 'REAL';
}

const forms = (
  avro: AvroType,
  duckdb: string,
  delta: string,
  postgres: string,
  sqlite: TypeForms['sqlite'],
): TypeForms => ({ avro, duckdb, delta, postgres, sqlite });

const AVRO_DATE = { type: 'int', logicalType: 'date' };
const AVRO_TIMESTAMP = { type: 'long', logicalType: 'timestamp-micros' };

const PLAIN_FORMS = {
  string: forms('string', 'VARCHAR', 'string', 'text', 'TEXT'),
  boolean: forms('boolean', 'BOOLEAN', 'boolean', 'boolean', 'INTEGER'),
  int: forms('int', 'INTEGER', 'integer', 'integer', 'INTEGER'),
  long: forms('long', 'BIGINT', 'long', 'bigint', 'INTEGER'),
  double: forms('double', 'DOUBLE', 'double', 'double precision', 'REAL'),
  date: forms(AVRO_DATE, 'DATE', 'date', 'date', 'TEXT'),
  timestamp: forms(AVRO_TIMESTAMP, 'TIMESTAMPTZ', 'timestamp', 'timestamptz', 'TEXT'),
};

export function formsOf(type: ColumnType): TypeForms {
  if (type.kind !== 'decimal') return PLAIN_FORMS[type.kind];
  const { precision, scale } = type;
  const size = `(${precision},${scale})`;
  const avro = { type: 'bytes', logicalType: 'decimal', precision, scale };
  return forms(avro, `DECIMAL${size}`, `decimal${size}`, `numeric${size}`, 'TEXT');
}

export const PLAIN_KINDS = [
  'string',
  'boolean',
  'int',
  'long',
  'double',
  'date',
  'timestamp',
] as const;

export interface DecimalType {
  readonly kind: 'decimal';
  readonly precision: number;
  readonly scale: number;
}

export type ColumnType = { readonly kind: (typeof PLAIN_KINDS)[number] } | DecimalType;

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
}

/** The most digits that DuckDB, Parquet readers and Delta all hold. */
export const MAX_PRECISION = 38;

/** A type as the topology spells it, such as `int` or `decimal(12,2)`. */
export function parseColumnType(text: string): ColumnType | undefined {
  const kind = PLAIN_KINDS.find((each) => each === text);
  if (kind) return { kind };
  const match = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(text);
  const [precision, scale] = [Number(match?.[1]), Number(match?.[2])];
  const fits = precision >= 1 && precision <= MAX_PRECISION && scale <= precision;
  return fits ? { kind: 'decimal', precision, scale } : undefined;
}

export const typeName = (type: ColumnType): string =>
  type.kind === 'decimal' ? `decimal(${type.precision},${type.scale})` : type.kind;

/** Such as "an int", for messages. */
export const aType = (type: ColumnType): string =>
  `${type.kind === 'int' ? 'an' : 'a'} ${typeName(type)}`;

import avsc from 'avsc';

export interface LogicalType {
  readonly logicalType: string;
  readonly precision?: number;
  readonly scale?: number;
}

/** One type that a field of a producer's schema may have. */
export interface WriterType extends Partial<LogicalType> {
  readonly name: string;
  readonly symbols?: readonly string[];
  /** Of a fixed type. */
  readonly size?: number;
  /** What a record, an array or a map holds. A function, since a schema may hold itself. */
  readonly parts?: () => readonly WriterField[];
}

export interface WriterField {
  readonly name: string;
  readonly isUnion: boolean;
  readonly branches: readonly WriterType[];
}

const logicalTypes = new WeakMap<avsc.Type, LogicalType>();

/** avsc drops the logical types that it has no class for, so the hook notes them on the way. */
const SCHEMA_OPTIONS: Partial<avsc.ForSchemaOptions> = {
  wrapUnions: true,
  typeHook: (schema, options) => {
    if (typeof schema !== 'object' || !('logicalType' in schema)) return undefined;
    const { logicalType: _, ...plain } = schema;
    const type = avsc.Type.forSchema(plain as avsc.Schema, options);
    logicalTypes.set(type, schema as LogicalType);
    return type;
  },
};

function writerType(type: avsc.Type): WriterType {
  const { logicalType, precision, scale } = logicalTypes.get(type) ?? {};
  const { symbols, size, itemsType } = type as Partial<
    avsc.types.EnumType & avsc.types.FixedType & avsc.types.ArrayType
  >;
  const name = itemsType?.typeName === 'string' ? 'strings' : type.typeName;
  const { fields, valuesType } = type as Partial<avsc.types.RecordType & avsc.types.MapType>;
  let parts: WriterField[] | undefined;
  const findParts = (): WriterField[] => {
    parts ??= fields?.map((field) => writerField(field.name, field.type)) ?? [
      writerField('', (itemsType ?? valuesType) as avsc.Type),
    ];
    return parts;
  };
  const isNested = Boolean(fields ?? itemsType ?? valuesType);
  return {
    name,
    logicalType,
    precision,
    scale,
    symbols,
    size,
    parts: isNested ? findParts : undefined,
  };
}

function writerField(name: string, type: avsc.Type): WriterField {
  const isUnion = avsc.Type.isType(type, 'union');
  const types = isUnion ? (type as avsc.types.WrappedUnionType).types : [type];
  return { name, isUnion, branches: types.map(writerType) };
}

/**
 * Of the last of these schemas, which may refer to those before it. A schema that is no record has
 * one field, `$value`. Throws unless all are Avro.
 */
export function writerFields(texts: readonly string[]): WriterField[] {
  const options = { ...SCHEMA_OPTIONS, registry: {} };
  const schema = texts.map((text) => avsc.Type.forSchema(JSON.parse(text), options)).at(-1)!;
  if (!avsc.Type.isType(schema, 'record')) return [writerField('$value', schema)];
  return (schema as avsc.types.RecordType).fields.map(({ name, type }) => writerField(name, type));
}

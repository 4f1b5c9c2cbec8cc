import { z } from 'zod';
import { topologySchema } from '../../src/topology/topology-schema.js';
import { code, linkTo, oneOf, table } from './markdown.js';

type Schema = z.core.JSONSchema.JSONSchema;

/** A mapping with fixed keys. */
interface Section {
  /** Such as `tables.NAME.sources[]`. Empty for the top level. */
  readonly path: string;
  readonly schema: Schema;
}

const PLAIN_VALUES: Record<string, string> = {
  string: 'text',
  integer: 'whole number',
};

const below = (path: string, key: string): string => (path ? `${path}.${key}` : key);
const headingOf = ({ path }: Section): string => (path ? code(path) : 'Top level');
const keysOf = ({ properties }: Schema): string => JSON.stringify(properties);

/** Says what may be written at a path, and adds the sections that it meets for the first time. */
function formOf(schema: Schema, path: string, sections: Section[]): string {
  if (schema.title) return schema.title;
  if (schema.enum) return oneOf(schema.enum.map(code));
  if (schema.anyOf) return schema.anyOf.map((each) => formOf(each, path, sections)).join(' or ');
  if (schema.items) {
    const item = schema.items as Schema;
    return item.properties ? `${formOf(item, `${path}[]`, sections)} in a list` : 'list';
  }
  if (schema.properties) {
    const known = sections.find((section) => keysOf(section.schema) === keysOf(schema));
    if (!known) sections.push({ path, schema });
    return linkTo(headingOf(known ?? { path, schema }), 'mapping');
  }
  if (schema.additionalProperties) {
    const each = schema.additionalProperties as Schema;
    return `${formOf(each, below(path, 'NAME'), sections)} by name`;
  }
  return oneOf([schema.type ?? []].flat().map((type) => PLAIN_VALUES[type] ?? type));
}

function blocksOf(section: Section, known: Section[]): string[] {
  const { path, schema } = section;
  const knownBefore = known.length;
  const rows = Object.entries(schema.properties as Record<string, Schema>).map(([key, value]) => {
    if (!value.description)
      throw new Error(`The topology's ${below(path, key)} needs .describe().`);
    // An empty list or mapping says nothing.
    const fallback = ['undefined', 'object'].includes(typeof value.default)
      ? ''
      : code(value.default);
    return [
      code(key),
      formOf(value, below(path, key), known),
      schema.required?.includes(key) ? 'Required' : fallback,
      value.description,
    ];
  });
  return [
    `### ${headingOf(section)}`,
    table(['Key', 'Value', 'Default', 'Meaning'], rows),
    ...known.slice(knownBefore).flatMap((inner) => blocksOf(inner, known)),
  ];
}

export const topologyReference = (): string[] =>
  blocksOf({ path: '', schema: z.toJSONSchema(topologySchema, { io: 'input' }) }, []);

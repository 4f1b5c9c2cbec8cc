import { parseColumnType } from '../columns/column-type.js';
import type { RowShape } from './row-shape.js';

interface Values {
  string: string;
  boolean: boolean;
  int: number;
  long: number;
  double: number;
  /** `YYYY-MM-DD` */
  date: string;
  /** ISO 8601 */
  timestamp: string;
  list: readonly string[];
}

/** A type, with `?` if the field may be null, and what the field means. */
type FieldSpecs = Record<string, readonly [type: keyof Values | `${keyof Values}?`, doc: string]>;

type EventOf<Specs extends FieldSpecs> = { readonly _id: string } & {
  readonly [Name in keyof Specs]: Specs[Name][0] extends `${infer Kind extends keyof Values}?`
    ? Values[Kind] | null
    : Values[Specs[Name][0] & keyof Values];
};

/** A fixed event. `typeof someEvent.value` is the type of its objects. */
export interface EventType<Value> extends RowShape {
  /** Without the topology's prefix. */
  readonly topic: string;
  readonly value: Value;
}

export function defineEvent<const Specs extends FieldSpecs>(
  about: { readonly name: string; readonly topic: string; readonly doc: string },
  specs: Specs,
): EventType<EventOf<Specs>> {
  const all: FieldSpecs = { _id: ['string', 'The same on every retry and replay.'], ...specs };
  const fields = Object.entries(all).map(([name, [spec, doc]]) => {
    const kind = spec.replace('?', '');
    const type = parseColumnType(kind) ?? { kind: 'string' as const };
    return { name, type, required: kind === spec, list: kind === 'list', doc };
  });
  return { ...about, fields, value: undefined as never };
}

/** For an event that outside producers publish too, who need give no `_id`. */
export const withOptionalId = <Value>(type: EventType<Value>): EventType<Value> => ({
  ...type,
  fields: type.fields.map((field) =>
    field.name === '_id' ? { ...field, required: false } : field,
  ),
});

/** How data passes between tables and entities: what follows from that, and what can be wrong with it. */

import { type Column, type ColumnType, typeName } from '../columns/column-type.js';
import { STAGE_COLUMNS } from '../columns/stage-columns.js';
import { type Entity, streamOf } from './entity-schema.js';
import type { Monitor, Table } from './monitor-schema.js';
import { checkReference, type Problem } from './schema-parts.js';
import type { Mapping, Source } from './source-schema.js';

interface Parts {
  readonly name: string;
  readonly tables: ReadonlyMap<string, Table>;
  readonly monitors: ReadonlyMap<string, Monitor>;
  readonly entities: ReadonlyMap<string, Entity>;
}

const STRING = { kind: 'string' } as const;
const ADDED_COLUMNS = { tuples: ['_id'], expired: ['_id', '_missing', '_reason'] };

/** A delete makes no write, so a source has no use for `_deleted`. */
const MAPPED_STAGE_COLUMNS = STAGE_COLUMNS.filter(({ name }) => name !== '_deleted');

export const mappableColumns = (entity: Pick<Entity, 'columns'>): Column[] => [
  ...entity.columns,
  ...MAPPED_STAGE_COLUMNS,
];

const tableOfMonitor = ({ tables, monitors }: Parts, monitor: string): Table | undefined =>
  tables.get(monitors.get(monitor)?.table ?? '');

/** The entities, where each that has a source has the columns of its rows. */
export function withStreamColumns(parts: Parts): ReadonlyMap<string, Entity> {
  const filledIn = (entity: Entity): Entity => {
    const stream = streamOf(entity);
    const table = stream && tableOfMonitor(parts, stream.monitor);
    if (!table) return entity;
    const added = ADDED_COLUMNS[stream.kind].map((name) => ({ name, type: STRING }));
    const columns = [...table.columns, ...added].map(({ name, type }) => ({
      name,
      type,
      default: undefined,
    }));
    return { ...entity, columns };
  };
  return new Map([...parts.entities].map(([name, entity]) => [name, filledIn(entity)]));
}

/** One way in which a table gets rows that come out of another, or out of itself. */
interface Feed {
  readonly from: Table;
  /** What lies between the two tables. */
  readonly via: readonly string[];
}

function feedOf(parts: Parts, { entity, topic = '' }: Source): Feed | undefined {
  const prefix = `${parts.name}.`;
  const ownTopic = topic.startsWith(prefix) ? topic.slice(prefix.length) : '';
  const read = entity === undefined ? ownTopic : (parts.entities.get(entity)?.source ?? '');
  const [kind = '', name = ''] = read.split('.');
  const from =
    kind === 'writes'
      ? parts.tables.get(name)
      : kind in ADDED_COLUMNS && tableOfMonitor(parts, name);
  return from
    ? { from, via: entity === undefined ? [read] : [read, `entity ${entity}`] }
    : undefined;
}

/** Follows every table's feeds upstream, and visits each table once. */
function traceFeeds(parts: Parts): { longestChain: number; loops: Problem[] } {
  const lengths = new Map<Table, number>();
  const loops: Problem[] = [];
  const chainTo = (table: Table, downstream: readonly string[]): number => {
    const known = lengths.get(table);
    if (known !== undefined) return known;
    let length = 1;
    for (const [index, source] of table.sources.entries()) {
      const feed = feedOf(parts, source);
      if (!feed) continue;
      const steps = [...feed.via, `table ${table.name}`, ...downstream];
      const start = `table ${feed.from.name}`;
      if (!steps.includes(start)) {
        length = Math.max(length, 1 + chainTo(feed.from, steps));
        continue;
      }
      const loop = [start, ...steps.slice(0, steps.indexOf(start) + 1)].join(' -> ');
      loops.push({
        path: ['tables', table.name, 'sources', index],
        message: `Rows would go round for ever: ${loop}. Feed another table instead.`,
      });
    }
    lengths.set(table, length);
    return length;
  };
  const chains = [...parts.tables.values()].map((table) => chainTo(table, []));
  return { longestChain: Math.max(0, ...chains), loops };
}

/** The most tables that one value can pass through. */
export const longestChain = (parts: Parts): number => traceFeeds(parts).longestChain;

const isNumber = ({ kind }: ColumnType): boolean =>
  ['int', 'long', 'double', 'decimal'].includes(kind);

/** Whether some values of the one type are values of the other. The rest become dead letters. */
const mayBecome = (from: ColumnType, to: ColumnType): boolean =>
  from.kind === to.kind || to.kind === 'string' || (isNumber(from) && isNumber(to));

function mappingProblems(
  path: Problem['path'],
  { column, field, unit, binary }: Mapping,
  table: Table,
  entity: Entity,
): Problem[] {
  if (unit || binary) return [{ path, message: 'Only a topic has fields with unit or binary.' }];
  const columns = mappableColumns(entity);
  const from = columns.find(({ name }) => name === field);
  const to = table.columns.find(({ name }) => name === column);
  if (!from) {
    const names = columns.map(({ name }) => name);
    return checkReference(path, `column of ${entity.name} named`, field, names);
  }
  if (!to || mayBecome(from.type, to.type)) return [];
  const message =
    `${entity.name}.${field} is of type ${typeName(from.type)}, and can't become ` +
    `${typeName(to.type)}. Give the two columns the same type.`;
  return [{ path, message }];
}

const entitySourceProblems = ({ entities }: Parts, table: Table): Problem[] =>
  table.sources.flatMap(({ entity: name, map }, index) => {
    if (name === undefined) return [];
    const path = ['tables', table.name, 'sources', index];
    const entity = entities.get(name);
    if (!entity) return checkReference([...path, 'entity'], 'entity', name, [...entities.keys()]);
    // An entity without columns has a fault of its own.
    if (entity.columns.length === 0) return [];
    return map.flatMap((each) =>
      mappingProblems([...path, 'map', each.column], each, table, entity),
    );
  });

function streamProblems(parts: Parts, entity: Entity): Problem[] {
  const stream = streamOf(entity);
  if (!stream) return [];
  const path = ['entities', entity.name, 'source'];
  const clash = entity.columns.find(({ name }) => name.toLowerCase() === 'as_of_date');
  return clash
    ? [{ path, message: `Stage adds as_of_date itself. Rename the table's ${clash.name}.` }]
    : checkReference(path, 'monitor', stream.monitor, [...parts.monitors.keys()]);
}

export const flowProblems = (parts: Parts): Problem[] => [
  ...[...parts.entities.values()].flatMap((entity) => streamProblems(parts, entity)),
  ...[...parts.tables.values()].flatMap((table) => entitySourceProblems(parts, table)),
  ...traceFeeds(parts).loops,
];

/** Each table with an entity among its sources, once for each such entity. */
export const entityFeeds = ({ tables, entities }: Parts): { entity: Entity; table: Table }[] =>
  [...tables.values()].flatMap((table) =>
    [...new Set(table.sources.flatMap(({ entity }) => entity ?? []))].map((name) => ({
      entity: entities.get(name)!,
      table,
    })),
  );

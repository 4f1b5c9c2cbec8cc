import type { Entity } from '../topology/entity-schema.js';
import type { Table } from '../topology/monitor-schema.js';

/** An entity among a table's sources. */
export interface EntityFeed {
  readonly entity: Entity;
  readonly table: Table;
}

/** Without the topology's prefix, like the next. */
export const stagingJobOf = (entity: Entity): string => `stage.${entity.name}`;

export const publishingJobOf = ({ entity, table }: EntityFeed): string =>
  `feed.${entity.name}.${table.name}`;

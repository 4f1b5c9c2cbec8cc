import { randomUUID } from 'node:crypto';
import type { Column } from '../columns/column-type.js';
import { STAGE_COLUMNS } from '../columns/stage-columns.js';
import { formsOf } from '../columns/type-forms.js';
import { LakeweirError } from '../diagnostics/errors.js';
import type { MetaData } from './delta-actions.js';
import type { Snapshot } from './snapshot.js';

/** What Stage needs to know of an entity. */
export interface StageShape {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly key: readonly string[];
}

interface Field {
  readonly name: string;
  readonly type: string;
}

export const allColumns = (shape: StageShape): Column[] => [...shape.columns, ...STAGE_COLUMNS];

const fieldsOf = (metaData: MetaData | undefined): Field[] =>
  metaData ? JSON.parse(metaData.schemaString).fields : [];

/** The table's columns in stored order: those added later come last. */
export const fieldNames = (metaData: MetaData | undefined): string[] =>
  fieldsOf(metaData).map((field) => field.name);

const keyText = (shape: StageShape): string => [...shape.key].sort().join(', ');

/** Until a row is staged, any change is harmless. */
const settledFields = (snapshot: Snapshot): Field[] =>
  snapshot.seq === 0 ? [] : fieldsOf(snapshot.metaData);

function changeBeyondReach(snapshot: Snapshot, shape: StageShape): string | undefined {
  const types = new Map(allColumns(shape).map(({ name, type }) => [name, formsOf(type).delta]));
  for (const { name, type } of settledFields(snapshot)) {
    if (!types.has(name)) return `Stage has the column ${name}, which the metamodel now lacks`;
    if (types.get(name) !== type) {
      return `column ${name} is ${type} in Stage and can't become ${types.get(name)}`;
    }
  }
  const storedKey = snapshot.metaData?.configuration['lakeweir.key'];
  return snapshot.seq > 0 && storedKey !== keyText(shape)
    ? `the key is [${storedKey}] in Stage and can't become [${keyText(shape)}]`
    : undefined;
}

/** Refuses a metamodel under which the staged rows would mean something else. */
export function checkShape(snapshot: Snapshot, shape: StageShape, location: string): void {
  const change = changeBeyondReach(snapshot, shape);
  if (change === undefined) return;
  throw new LakeweirError(
    `Entity ${shape.name}: ${change}.\nUndo that change and, if it helps, add a column under a ` +
      `new name. Or start this Stage afresh: run "lakeweir export ${shape.name} DIR", move ` +
      `${location} aside, and ingest the exported files.`,
  );
}

/** The table's metadata for a shape: the snapshot's own object when nothing has changed. */
export function metaDataFor(snapshot: Snapshot, shape: StageShape, nowMs: number): MetaData {
  const kept = settledFields(snapshot);
  const added = allColumns(shape)
    .filter(({ name }) => !kept.some((field) => field.name === name))
    .map(({ name, type }) => ({ name, type: formsOf(type).delta, nullable: true, metadata: {} }));
  const schemaString = JSON.stringify({ type: 'struct', fields: [...kept, ...added] });
  const stored = snapshot.metaData;
  if (
    stored?.schemaString === schemaString &&
    stored.configuration['lakeweir.key'] === keyText(shape)
  ) {
    return stored;
  }
  return {
    id: stored?.id ?? randomUUID(),
    name: shape.name,
    format: { provider: 'parquet', options: {} },
    schemaString,
    partitionColumns: [],
    // The commit files hold the ledger, and checkpoints leave it out.
    configuration: { 'delta.enableExpiredLogCleanup': 'false', 'lakeweir.key': keyText(shape) },
    createdTime: stored?.createdTime ?? nowMs,
  };
}

import { createHash } from 'node:crypto';
import { cellText } from '../../columns/cell.js';
import type { Column } from '../../columns/column-type.js';
import { Row } from '../../columns/row.js';
import { Correlator } from '../../correlator/correlator.js';
import { type Commit, type CommitLog, txnIdOf } from '../../lake/commit-log.js';
import { UTC } from '../../time/time-zone.js';
import type { Due, Trigger } from './trigger.js';

const DATE: Column = { name: '_as_of', type: { kind: 'date' } };

/** What one commit did to an entity's batches. */
export interface BatchNews {
  readonly batch: number;
  readonly status: 'staged' | 'reverted';
  readonly asOf: string;
}

export interface AllStagedOptions {
  readonly logs: ReadonlyMap<string, CommitLog>;
  /** The table's source. It need not be among the entities. */
  readonly source: string;
  readonly batchesOf: (commit: Commit) => BatchNews[];
}

interface StagedBatch {
  readonly entity: string;
  readonly asOf: string;
  readonly timeMs: number;
  /** Where its Stage stood after it. */
  readonly seq: number;
  readonly txnId: string | undefined;
}

/** An entity's batches that no revert has undone. */
class StandingBatches {
  readonly batches = new Map<number, StagedBatch>();
  #last: Commit | undefined;

  /** Resolves whether they changed. */
  async catchUp(entity: string, { logs, batchesOf }: AllStagedOptions): Promise<boolean> {
    const log = logs.get(entity)!;
    let hasChanged = false;
    if (this.#last && !(await log.has(this.#last))) {
      this.#last = undefined;
      this.batches.clear();
    }
    for await (const commit of log.from((this.#last?.version ?? -1) + 1)) {
      const place = { entity, timeMs: commit.timeMs, seq: commit.seq, txnId: txnIdOf(commit) };
      for (const { batch, status, asOf } of batchesOf(commit)) {
        if (status === 'staged') this.batches.set(batch, { ...place, asOf });
        else this.batches.delete(batch);
        hasChanged = true;
      }
      this.#last = commit;
    }
    return hasChanged;
  }
}

/**
 * Due once every entity has a batch for one as-of date, and again with each further batch for it.
 * That is a monitor: the date is its key, and each entity is a watched column that holds a position.
 */
export class AllStagedTrigger implements Trigger {
  readonly #options: AllStagedOptions;
  readonly #entities: ReadonlyMap<string, StandingBatches>;
  readonly #columns: readonly Column[];
  #lastId: string | undefined;

  constructor(options: AllStagedOptions) {
    const names = [...options.logs.keys()];
    this.#options = options;
    this.#entities = new Map(names.map((name) => [name, new StandingBatches()]));
    this.#columns = [DATE, ...names.map((name) => ({ name, type: { kind: 'long' } as const }))];
  }

  async poll(): Promise<Due | undefined> {
    let hasChanged = false;
    for (const [name, standing] of this.#entities) {
      hasChanged = (await standing.catchUp(name, this.#options)) || hasChanged;
    }
    // A revert takes writes back, so the batches that stand are correlated afresh.
    const due = hasChanged ? this.#correlate() : undefined;
    if (!due || due.id === this.#lastId) return undefined;
    this.#lastId = due.id;
    return due;
  }

  /** The run for the tuple that takes the source furthest. A later date, still incomplete, waits. */
  #correlate(): Due | undefined {
    const columns = this.#columns;
    const names = columns.map(({ name }) => name);
    let due: Due | undefined;
    /** By date and entity. Positions alone would name another run once Stage is restored. */
    const txnIds = new Map<string, string | undefined>();
    const tuple = ({ cells, starts, ends }: Row): void => {
      const texts = columns.map(({ type }, at) =>
        cellText(type, cells.bytes, starts[at]!, ends[at]!),
      );
      const position = texts[names.indexOf(this.#options.source)];
      const upTo = position === undefined ? undefined : Number(position);
      const commits = names.map((name) => txnIds.get(`${texts[0]} ${name}`)).join('');
      const digest = createHash('sha256')
        .update(`${names}:${texts}${commits}`)
        .digest('hex')
        .slice(0, 12);
      if ((upTo ?? 0) >= (due?.upTo ?? 0)) due = { id: `all-staged-${texts[0]}-${digest}`, upTo };
    };
    const correlator = new Correlator(
      {
        name: 'allStaged',
        columns,
        key: [DATE.name],
        watch: [...this.#entities.keys()],
        deleteOnGet: false,
        onRepeat: 'replace',
        ...{ lifetimeMs: Infinity, maxPending: Infinity, maxQueue: Infinity, maxBytes: Infinity },
      },
      { tuple, expired: () => {} },
    );
    const batches = [...this.#entities.values()].flatMap((each) => [...each.batches.values()]);
    const write = new Row(columns.length);
    const set = (column: number, text: string): void =>
      write.parse(column, columns[column]!.type, text, UTC);
    for (const [offset, batch] of batches.sort((a, b) => a.timeMs - b.timeMs).entries()) {
      txnIds.set(`${batch.asOf} ${batch.entity}`, batch.txnId);
      write.clear();
      set(0, batch.asOf);
      set(names.indexOf(batch.entity), String(batch.seq));
      correlator.write(write, offset, batch.timeMs);
    }
    return due;
  }
}

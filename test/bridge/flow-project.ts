import { Readable } from 'node:stream';
import { featuresOf } from '../../src/app/features.js';
import { writeFile } from '../../src/app/write-file.js';
import { LakeProject, STOCK } from '../land/lake-project.js';
import { drain, rowsOf } from '../monitor/scenario.js';
import { toLines } from '../support/project.js';

/** The stock entity feeds table `levels`, which nothing watches. */
export const feeding = (source: object = {}, columns: object = {}): object => ({
  tables: {
    levels: {
      key: ['item'],
      columns: { item: 'string', count: 'int', ...columns },
      sources: [{ entity: 'stock', map: { item: 'sku', count: 'qty' }, ...source }],
    },
  },
});

/** A project with the stock entity, and whatever else a flow needs. */
export class FlowProject extends LakeProject {
  constructor(topology: object, stock: object = {}) {
    super();
    this.setFlow(topology, stock);
  }

  setFlow(
    { entities = {}, ...topology }: { entities?: object; name?: string },
    stock: object = {},
  ): void {
    this.setEntity({});
    this.setTopology({ ...topology, entities: { stock: { ...STOCK, ...stock }, ...entities } });
  }

  drain(): Promise<void> {
    return drain(this.opened);
  }

  async write(table: string, writes: readonly object[] | string): Promise<void> {
    const text = typeof writes === 'string' ? writes : toLines(writes);
    await writeFile(this.opened, table, Readable.from([Buffer.from(text)]));
  }

  read(topic: string): Promise<Record<string, unknown>[]> {
    return rowsOf(this.opened, topic);
  }

  /** The writes to `levels`, like `A1 B2`. */
  async published(): Promise<string> {
    return (await this.read('writes.levels')).map(({ item, count }) => `${item}${count}`).join(' ');
  }

  /** Like `tuples.m -> entity pairs: 3`. */
  async lags(): Promise<string[]> {
    const rows: Record<string, unknown>[] = [];
    for (const feature of await featuresOf(this.opened.topology))
      rows.push(...((await feature.status(this.opened)) as typeof rows));
    return rows
      .filter(({ kind }) => kind === 'bridge')
      .map(({ from, to, lag }) => `${from} -> ${to}: ${lag}`);
  }
}

/** A file completes a stream's record, whose tuple is staged and completes another. */
export const CHAIN = {
  tables: {
    first: {
      key: ['sku'],
      columns: { sku: 'string', qty: 'int', price: 'int' },
      sources: [{ entity: 'stock', map: { sku: 'sku', qty: 'qty' } }],
    },
    second: {
      key: ['sku'],
      columns: { sku: 'string', qty: 'long', price: 'int' },
      sources: [{ entity: 'priced', map: { sku: 'sku', qty: 'qty', price: 'price' } }],
    },
  },
  monitors: {
    has_price: { table: 'first', watch: ['qty', 'price'] },
    passed: { table: 'second', watch: [] },
  },
  entities: { priced: { source: 'tuples.has_price' }, final: { source: 'tuples.passed' } },
};

import { stringify } from 'yaml';
import { Project } from '../harness/project.js';
import type { Usage } from '../harness/usage.js';
import type { BenchDatabase } from './databases.js';
import { columnsFor, type Orders } from './orders.js';

/** A topology with one entity and one local table, both named `orders`. */
export class OrdersProject {
  readonly #project: Project;
  readonly #entities: object;

  private constructor(project: Project, entities: object) {
    this.#project = project;
    this.#entities = entities;
  }

  /** With these orders in Stage. */
  static async create(folder: string, orders: Orders): Promise<OrdersProject> {
    const entity = { mode: 'intraday', key: ['order_id'], columns: columnsFor(orders.key) };
    const entities = { orders: entity };
    const project = new OrdersProject(await Project.create(folder, { entities }), entities);
    await project.#project.command('ingest', 'orders', orders.parquet, '--mode', 'end-of-day');
    return project;
  }

  /** From now on, the local table is in this database. */
  async use({ url }: BenchDatabase): Promise<void> {
    const localTables = { orders: { source: 'orders', database: url } };
    const topology = { name: this.#project.name, entities: this.#entities, localTables };
    await this.#project.file('lakeweir.yaml', stringify(topology));
  }

  ingest(orders: Orders): Promise<Usage> {
    return this.#project.command('ingest', 'orders', orders.parquet);
  }

  async populate({ count }: Orders): Promise<Usage> {
    const usage = await this.#project.command('populate', 'orders', '--json');
    if (JSON.parse(usage.stdout).inserted === count) return usage;
    throw new Error(`populate should have inserted ${count} rows: ${usage.stdout}`);
  }

  clear(after: string): Promise<Usage> {
    return this.#project.command('clear', 'orders', '--after', after, '--yes');
  }
}

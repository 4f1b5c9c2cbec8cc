import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stringify } from 'yaml';
import { landFolder } from '../../src/lake/lake-folders.js';
import { runTool } from '../../test/services/tool.js';
import { lakeweirArgs } from '../harness/lakeweir.js';
import { measureCommand, type Usage } from '../harness/usage.js';
import { COLUMNS } from './orders.js';

const DEFAULT_SETTLE_MS = 2000;

/** A user's folder with the entity `orders`, at default settings except for those given. */
export class BenchLake {
  readonly land: string;
  readonly #folder: string;

  private constructor(folder: string) {
    this.#folder = folder;
    this.land = landFolder(join(folder, '.lakeweir'), 'orders');
  }

  static async create(folder: string, settings: object = {}): Promise<BenchLake> {
    const lake = new BenchLake(folder);
    await mkdir(lake.land, { recursive: true });
    const orders = { key: ['order_id'], columns: COLUMNS, ...settings };
    await writeFile(
      join(folder, 'lakeweir.yaml'),
      stringify({ name: 'bench', entities: { orders } }),
    );
    return lake;
  }

  /** Times `lakeweir ingest` on what is in Land, once that has settled. */
  async ingest(...flags: string[]): Promise<Usage> {
    const files = await Promise.all(
      (await readdir(this.land)).map((name) => stat(join(this.land, name))),
    );
    await delay(
      Math.max(
        0,
        Math.max(...files.map(({ ctimeMs }) => ctimeMs)) + DEFAULT_SETTLE_MS - Date.now(),
      ),
    );
    return measureCommand(process.execPath, lakeweirArgs('ingest', 'orders', ...flags), {
      cwd: this.#folder,
    });
  }

  /** The first row of a query. */
  async query(sql: string): Promise<unknown> {
    const args = lakeweirArgs('query', sql, '--json');
    return JSON.parse(await runTool(process.execPath, args, { cwd: this.#folder }));
  }
}

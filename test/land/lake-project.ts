import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ingest, ledgerBatches, ledgerFiles, query } from '../../src/app/land-operations.js';
import type { Workspace } from '../../src/app/workspace.js';
import type { IngestOptions } from '../../src/land/ingest.js';
import type { Outcome } from '../../src/land/ingest-pass.js';
import type { BatchRecord, FileRecord } from '../../src/land/journal-entries.js';
import { type Clock, systemClock } from '../../src/time/clock.js';
import { Project, parseLines } from '../support/project.js';

export const STOCK = { key: ['sku'], columns: { sku: 'string', qty: 'int' }, settle: '0ms' };

/** `A1 B2` as a file of the stock entity. */
export const csv = (rows: string): string =>
  `sku,qty\n${rows.replace(/([A-Z]+)(\S+) ?/g, '$1,$2\n')}`;

/** Every file under a folder, hidden ones too, by its relative path. */
export function filesUnder(folder: string): Record<string, string> {
  if (!existsSync(folder)) return {};
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.map((path) => [relative(folder, path), readFileSync(path, 'latin1')]),
  );
}

/** A project with one entity, `stock`. Its methods work in this process; `run` and `json` use the CLI. */
export class LakeProject extends Project {
  readonly lake = join(this.folder, '.lakeweir', 'lake');
  readonly land = join(this.lake, 'SDL', 'Land', 'stock');
  readonly ingested = join(this.lake, 'SDL', 'Ingested', 'stock');
  readonly stage = join(this.lake, 'FDL', 'Stage', 'stock');
  /** Added to the real time, in this process. */
  skewMs = 0;
  readonly #clock: Clock = { ...systemClock, now: () => Date.now() + this.skewMs };
  readonly #settings: object;
  #workspace: Workspace | undefined;

  constructor(entity: object = {}, settings: object = {}) {
    super();
    this.#settings = settings;
    this.setEntity(entity);
  }

  get opened(): Workspace {
    this.#workspace ??= this.workspace(this.#clock);
    return this.#workspace;
  }

  setEntity(entity: object): void {
    this.setTopology({ ...this.#settings, entities: { stock: { ...STOCK, ...entity } } });
    this.#workspace = undefined;
  }

  drop(files: Record<string, string | Buffer>): void {
    mkdirSync(this.land, { recursive: true });
    for (const [name, content] of Object.entries(files))
      writeFileSync(join(this.land, name), content);
  }

  /** Ingests new files, or without any what is in Land. */
  async ingest(
    files: Record<string, string> = {},
    options: IngestOptions = {},
  ): Promise<Outcome[]> {
    const paths = Object.entries(files).map(([name, content]) => this.file(name, content));
    const outcomes: Outcome[] = [];
    await ingest(this.opened, 'stock', { files: paths, ...options }, (each) => outcomes.push(each));
    return outcomes;
  }

  async query(sql: string): Promise<Record<string, unknown>[]> {
    let text = '';
    for await (const lines of query(this.opened, sql)) text += lines;
    return parseLines(text);
  }

  /** Like `A1 B2`, in staged order. */
  async rows(view: 'stock' | 'stage.stock' = 'stock'): Promise<string> {
    const rows = await this.query(`SELECT sku, qty FROM ${view} ORDER BY _seq`);
    return rows.map(({ sku, qty }) => `${sku}${qty}`).join(' ');
  }

  files(): Promise<FileRecord[]> {
    return ledgerFiles(this.opened);
  }

  /** Like `a.csv staged`. */
  async statuses(): Promise<string[]> {
    return (await this.files()).map(({ file, status }) => `${file} ${status}`).sort();
  }

  async reasonOf(name: string): Promise<string | null | undefined> {
    return (await this.files()).findLast(({ file }) => file === name)?.reason;
  }

  batches(): Promise<BatchRecord[]> {
    return ledgerBatches(this.opened);
  }
}

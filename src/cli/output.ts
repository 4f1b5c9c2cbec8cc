import { once } from 'node:events';
import { TextTable } from './text-table.js';

/** Like JSON.stringify, with a bigint as a number that has all its digits. */
const toJson = (object: object): string =>
  `{${Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]) =>
        `${JSON.stringify(name)}:${typeof value === 'bigint' ? value : JSON.stringify(value)}`,
    )
    .join(',')}}`;

/** Standard output: tables for people, or one JSON object a line. Each call waits for room. */
export class Output {
  readonly json: boolean;
  readonly #table = new TextTable();

  constructor(json: boolean) {
    this.json = json;
  }

  /** Whole lines, each a JSON object and a line feed. Consecutive calls continue one table. */
  async jsonLines(lines: Buffer): Promise<void> {
    await this.raw(this.json ? lines : this.#table.render(lines));
  }

  async pages(pages: AsyncIterable<Buffer>): Promise<void> {
    for await (const lines of pages) await this.jsonLines(lines);
  }

  async rows(rows: readonly object[]): Promise<void> {
    await this.jsonLines(Buffer.from(rows.map((row) => `${toJson(row)}\n`).join('')));
  }

  /** The outcome of a command: a sentence for people, or an object. */
  async result(sentence: string, object: object): Promise<void> {
    await this.raw(`${this.json ? toJson(object) : sentence}\n`);
  }

  async raw(text: string | Buffer): Promise<void> {
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }
}

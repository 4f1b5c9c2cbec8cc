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

/** Resolves whether the text found a reader. */
const print = (text: string | Buffer): Promise<boolean> =>
  new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));

/** Standard output: tables for people, or one JSON object a line. Each call waits for room. */
export class Output {
  readonly json: boolean;
  readonly #table = new TextTable();

  constructor(json: boolean) {
    this.json = json;
  }

  /**
   * Part of a listing, which ends the command once its reader, such as head, has seen enough.
   * All other output is dropped then, so that work goes on to its end and its exit code.
   */
  async listed(text: string | Buffer): Promise<void> {
    if (text.length > 0 && !(await print(text))) process.exit();
  }

  /** A listing's whole lines, each a JSON object and a line feed. Consecutive calls continue one table. */
  async jsonLines(lines: Buffer): Promise<void> {
    await this.listed(this.#rendered(lines));
  }

  async pages(pages: AsyncIterable<Buffer>): Promise<void> {
    for await (const lines of pages) await this.jsonLines(lines);
  }

  async rows(rows: readonly object[]): Promise<void> {
    await this.raw(this.#rendered(Buffer.from(rows.map((row) => `${toJson(row)}\n`).join(''))));
  }

  /** The outcome of a command: a sentence for people, or an object. */
  async result(sentence: string, object: object): Promise<void> {
    await this.raw(`${this.json ? toJson(object) : sentence}\n`);
  }

  async raw(text: string | Buffer): Promise<void> {
    await print(text);
  }

  #rendered(lines: Buffer): string | Buffer {
    return this.json ? lines : this.#table.render(lines);
  }
}

import { NO_BYTES } from '../bytes/byte-reader.js';
import { WriteEncoder } from '../client/write-encoder.js';
import { parseCell } from '../columns/cell.js';
import { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import { withFullStop } from '../diagnostics/wording.js';
import type { RowDecoder } from '../events/row-decoder.js';
import { type TableShape, writeShape } from '../events/table-shapes.js';
import type { Topics } from '../events/topics.js';
import { checkWriteSize } from '../events/write-marks.js';
import type { WriteRow } from '../formats/delimited-writes.js';
import { Outbox, type Span } from '../log/outbox.js';
import { Spool } from '../log/spool.js';
import { SharedCommits } from './shared-commits.js';

const LINE_FEED = 0x0a;
/** Larger batches are worth a commit of their own. */
const MAX_SHARING_BYTES = 64 * 1024;

export class BadLineError extends BadDataError {
  readonly line: number;

  constructor(line: number, cause: BadDataError) {
    super(withFullStop(cause.message));
    this.line = line;
  }
}

function isBlank(bytes: Buffer, start: number, end: number): boolean {
  let at = start;
  while (at < end && bytes[at]! <= 0x20 && bytes[at] !== 0) at++;
  return at === end || (end - start <= 4 && bytes.toString('utf8', start, end).trim() === '');
}

/** Checks lines of JSON or CSV as a table's writes, and holds them until all are known to be good. */
export class WriteLines {
  readonly #topics: Topics;
  readonly #table: TableShape;
  readonly #encoder: WriteEncoder;
  readonly #decoder: RowDecoder;
  readonly #row: Row;
  readonly #outbox = new Outbox();
  readonly #spool = new Spool();
  #unfinished = NO_BYTES;
  #line = 1;
  #writes = 0;

  private constructor(topics: Topics, table: TableShape, encoder: WriteEncoder) {
    this.#topics = topics;
    this.#table = table;
    this.#encoder = encoder;
    this.#decoder = topics.decoder(writeShape(table).fields);
    this.#row = new Row(table.columns.length);
  }

  static async create(topics: Topics, table: TableShape): Promise<WriteLines> {
    return new WriteLines(topics, table, await WriteEncoder.create(topics, table));
  }

  /** JSON Lines. A chunk may end in the middle of a line. Throws a BadLineError. */
  add(chunk: Buffer): void {
    const bytes = this.#unfinished.length > 0 ? Buffer.concat([this.#unfinished, chunk]) : chunk;
    let start = 0;
    try {
      for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
        if (!isBlank(bytes, start, end)) this.#addWrite(bytes, start, end);
        this.#line++;
        start = end + 1;
      }
      checkWriteSize(bytes.length - start);
    } catch (error) {
      throw error instanceof BadDataError ? new BadLineError(this.#line, error) : error;
    }
    this.#unfinished = bytes.subarray(start);
    this.#spool.add(this.#outbox.takeFull());
  }

  /** Throws a BadLineError. */
  addRows(rows: readonly WriteRow[]): void {
    for (const { line, values } of rows) {
      try {
        this.#addValues(values);
      } catch (error) {
        throw error instanceof BadDataError ? new BadLineError(line, error) : error;
      }
    }
    this.#spool.add(this.#outbox.takeFull());
  }

  /** Resolves how many writes there were. */
  async publish(): Promise<number> {
    this.add(Buffer.of(LINE_FEED));
    this.#spool.add(this.#outbox.take());
    const { log } = this.#topics;
    const { sizeBytes } = this.#spool;
    if (sizeBytes > MAX_SHARING_BYTES) await log.publish(this.#spool, sizeBytes);
    else await SharedCommits.of(log).publish(this.#encoder.topic, this.#spool);
    return this.#writes;
  }

  close(): void {
    this.#spool.close();
  }

  #addWrite(bytes: Buffer, start: number, end: number): void {
    checkWriteSize(end - start);
    const isPrinted = this.#decoder.decodeJson(bytes, start, end, this.#row);
    this.#keepRow(isPrinted ? { bytes, start, length: end - start } : undefined);
  }

  #addValues(values: WriteRow['values']): void {
    const row = this.#row;
    const { columns } = this.#table;
    row.clear();
    for (let column = 0; column < values.length; column++) {
      const text = values[column]!;
      if (text === null) continue;
      const from = row.cells.length;
      const { type } = columns[column]!;
      // The file's reader has checked the text.
      if (type.kind === 'double') row.cells.double(Number(text));
      else parseCell(type, text, this.#topics.zone, row.cells);
      row.claim(column, from);
    }
    this.#keepRow();
  }

  #keepRow(printed?: Span): void {
    this.#encoder.add(this.#outbox, this.#row, undefined, printed);
    this.#writes++;
  }
}

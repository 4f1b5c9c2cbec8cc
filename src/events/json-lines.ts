import { ByteWriter } from '../bytes/byte-writer.js';
import type { Row } from '../columns/row.js';
import type { RowEncoder } from './row-encoder.js';

const PAGE_BYTES = 2 ** 18;

/** Gathers printed rows into pages of whole lines. */
export class JsonLines {
  readonly text: ByteWriter = new ByteWriter();

  get isFull(): boolean {
    return this.text.length >= PAGE_BYTES;
  }

  add(encoder: RowEncoder, row: Row): void {
    encoder.encode(row, this.text);
    this.text.ascii('\n');
  }

  /** The lines so far as one page, or nothing if there are none. */
  *take(): Generator<Buffer> {
    if (this.text.length === 0) return;
    const page = Buffer.from(this.text.view());
    this.text.length = 0;
    yield page;
  }
}

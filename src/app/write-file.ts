import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { WriteEncoder } from '../client/write-encoder.js';
import { Row } from '../columns/row.js';
import { BadDataError } from '../diagnostics/errors.js';
import { RowDecoder } from '../events/row-decoder.js';
import { writeShape } from '../events/table-shapes.js';
import { checkWriteSize } from '../events/write-marks.js';
import { Outbox } from '../log/outbox.js';
import { Spool } from '../log/spool.js';
import { lookUp } from '../topology/look-up.js';
import type { Workspace } from './workspace.js';

const LINE_FEED = 0x0a;

const isBlank = (bytes: Buffer, start: number, end: number): boolean => {
  let at = start;
  while (at < end && bytes[at]! <= 0x20 && bytes[at] !== 0) at++;
  return at === end;
};

/** Publishes all of a file's writes, or none. Resolves how many. */
export async function writeFile(
  workspace: Workspace,
  tableName: string,
  input: string | Readable,
): Promise<number> {
  const table = lookUp(workspace.topology.tables, 'table', tableName);
  const name = typeof input === 'string' ? input : 'standard input';
  const chunks: AsyncIterable<Buffer> = typeof input === 'string' ? createReadStream(input) : input;
  const topics = await workspace.topics();
  const encoder = await WriteEncoder.create(topics, table);
  const decoder = new RowDecoder(writeShape(table).fields, topics.zone);
  const row = new Row(table.columns.length);
  const outbox = new Outbox();
  const spool = new Spool();
  let line = 1;
  let writes = 0;

  const addLine = (bytes: Buffer, start: number, end: number): void => {
    if (!isBlank(bytes, start, end)) {
      checkWriteSize(end - start);
      decoder.decodeJson(bytes, start, end, row);
      encoder.add(outbox, row);
      writes++;
    }
    line++;
  };

  try {
    let rest: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
      const bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
      let start = 0;
      for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
        addLine(bytes, start, end);
        start = end + 1;
      }
      rest = bytes.subarray(start);
      checkWriteSize(rest.length);
      spool.add(outbox.takeFull());
    }
    addLine(rest, 0, rest.length);
    spool.add(outbox.take());
    await topics.log.publish(spool, spool.sizeBytes);
    return writes;
  } catch (error) {
    if (!(error instanceof BadDataError)) throw error;
    const cause = error.message.replace(/[^.?]$/, '$&.');
    throw new BadDataError(
      `${name} line ${line}, ${cause}\nNothing was published. Fix the line and write the whole input again.`,
    );
  } finally {
    spool.close();
  }
}

import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BadFileError, type SourceFile } from '../formats/batch.js';
import { Content } from '../formats/content.js';
import { readDelimitedWrites } from '../formats/delimited-writes.js';
import { UnreadableError } from '../formats/table.js';
import { naming } from '../formats/typed-table.js';
import { lookUp } from '../topology/look-up.js';
import type { Table } from '../topology/monitor-schema.js';
import { jsonToLines } from './json-to-lines.js';
import { TemporaryFolder } from './temporary-folder.js';
import type { Workspace } from './workspace.js';
import { BadLineError, WriteLines } from './write-lines.js';

/** A document is read whole, where lines are streamed. */
const MAX_DOCUMENT_MIB = 100;

async function* asUtf8(content: Content): AsyncGenerator<Buffer> {
  if (content.encoding === 'utf-8') yield* content.bytes();
  else for await (const text of content.text()) yield Buffer.from(text);
}

/** An array of objects, or one object that is spread over lines, as JSON Lines. */
async function documentLines(content: Content): Promise<Buffer> {
  const remedy = "Give one object a line, as jq -c '.[]' or jq -c . prints them.";
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of asUtf8(content)) {
    chunks.push(chunk);
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_DOCUMENT_MIB * 2 ** 20)
      throw new UnreadableError(`a JSON document may have ${MAX_DOCUMENT_MIB} MiB. ${remedy}`);
  }
  const bytes = Buffer.concat(chunks);
  try {
    jsonToLines(bytes);
  } catch {
    // The parser's message would quote the data as it is.
    throw new UnreadableError(`it is not one whole JSON array or object. ${remedy}`);
  }
  return bytes;
}

async function publishFile(workspace: Workspace, table: Table, file: SourceFile): Promise<number> {
  const content = await Content.open(file.path);
  const opening = content.opening.trimStart();
  const isDocument = /^(\[\s*[{\]]|\{[ \t]*[\r\n])/.test(opening);
  const isJson = opening === '' || opening.startsWith('{') || /\.(jsonl?|ndjson)$/i.test(file.name);
  const topics = await workspace.topics();
  const lines = await WriteLines.create(topics, table);
  try {
    if (isDocument) lines.add(await documentLines(content));
    else if (isJson) for await (const chunk of asUtf8(content)) lines.add(chunk);
    else await readDelimitedWrites(file, table, topics.zone, (rows) => lines.addRows(rows));
    return await lines.publish();
  } catch (error) {
    if (!(error instanceof BadLineError)) throw error;
    const place = `${isDocument ? 'object' : 'line'} ${error.line}`;
    throw new BadFileError(file.name, `${file.name} ${place}, ${error.message}`);
  } finally {
    lines.close();
  }
}

/** Publishes all the writes in JSON Lines or CSV, or none. Resolves how many. */
export async function writeFile(
  workspace: Workspace,
  tableName: string,
  input: string | Readable,
): Promise<number> {
  const table = lookUp(workspace.topology.tables, 'table', tableName);
  const name = typeof input === 'string' ? input : 'standard input';
  const publish = (path: string): Promise<number> =>
    naming(name, () => publishFile(workspace, table, { path, name })).catch((error) => {
      if (!(error instanceof BadFileError)) throw error;
      const outcome = 'Nothing was published. Fix it and write the whole input again.';
      throw new BadFileError(name, `${error.message}\n${outcome}`);
    });
  if (typeof input === 'string' && (await stat(input)).isFile()) return publish(input);

  // CSV may be read twice, to settle how its columns are spelt, and a pipe can be read only once.
  const folder = new TemporaryFolder('write');
  const copy = join(folder.path, 'input');
  try {
    await pipeline(
      typeof input === 'string' ? createReadStream(input) : input,
      createWriteStream(copy),
    );
    return await publish(copy);
  } finally {
    folder.remove();
  }
}

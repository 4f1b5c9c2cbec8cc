import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BadFileError, type SourceFile } from '../formats/batch.js';
import { Content } from '../formats/content.js';
import { readDelimitedWrites } from '../formats/delimited-writes.js';
import { naming } from '../formats/typed-table.js';
import { lookUp } from '../topology/look-up.js';
import type { Table } from '../topology/monitor-schema.js';
import type { Workspace } from './workspace.js';
import { BadLineError, WriteLines } from './write-lines.js';

async function* asUtf8(content: Content): AsyncGenerator<Buffer> {
  if (content.encoding === 'utf-8') yield* content.bytes();
  else for await (const text of content.text()) yield Buffer.from(text);
}

async function publishFile(workspace: Workspace, table: Table, file: SourceFile): Promise<number> {
  const content = await Content.open(file.path);
  const opening = content.opening.trimStart();
  if (/^\[\s*[{\]]/.test(opening)) {
    throw new BadFileError(
      file.name,
      `${file.name} is a JSON array. Give one object a line, as jq -c '.[]' prints them.`,
    );
  }
  const isJson = opening === '' || opening.startsWith('{') || /\.(jsonl?|ndjson)$/i.test(file.name);
  const topics = await workspace.topics();
  const lines = await WriteLines.create(topics, table);
  try {
    if (isJson) for await (const chunk of asUtf8(content)) lines.add(chunk);
    else await readDelimitedWrites(file, table, topics.zone, (rows) => lines.addRows(rows));
    return await lines.publish();
  } catch (error) {
    if (!(error instanceof BadLineError || error instanceof BadFileError)) throw error;
    const place = error instanceof BadLineError ? `${file.name} line ${error.line}, ` : '';
    throw new BadFileError(
      file.name,
      `${place}${error.message}\nNothing was published. Fix it and write the whole input again.`,
    );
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
    naming(name, () => publishFile(workspace, table, { path, name }));
  if (typeof input === 'string' && (await stat(input)).isFile()) return publish(input);

  // CSV may be read twice, to settle how its columns are spelt, and a pipe can be read only once.
  const folder = await mkdtemp(join(tmpdir(), 'lakeweir-write-'));
  try {
    await pipeline(
      typeof input === 'string' ? createReadStream(input) : input,
      createWriteStream(join(folder, 'input')),
    );
    return await publish(join(folder, 'input'));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

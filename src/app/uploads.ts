/** Files on their way to Land, each in a folder of its own, so that several can go in as one batch. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { LakeweirError, UsageError } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { unlessMissing } from '../lake/durable-files.js';
import { MAX_NAME_BYTES } from '../land/land-file.js';
import { removeStale } from './leftovers.js';
import type { Workspace } from './workspace.js';

export const MAX_WAITING_UPLOADS = 200;
export const KEPT_MS = 6 * 3_600_000;

const rootOf = ({ dataFolder }: Workspace): string => join(dataFolder, 'tmp', 'uploads');

/** A name that stays in whatever folder it is joined to, on any system. */
export function checkFileName(name: string): void {
  const isPlain = !/^\.{0,2}$|[/\\\p{Cc}]/u.test(name) && name.isWellFormed();
  if (isPlain && Buffer.byteLength(name) <= MAX_NAME_BYTES) return;
  throw new UsageError(
    `${quoted(name)} is no name for a file. It has at most ${MAX_NAME_BYTES} bytes, and no slash or control character.`,
  );
}

export const discardUpload = (workspace: Workspace, id: string): Promise<void> =>
  rm(join(rootOf(workspace), id), { recursive: true, force: true });

/** Resolves the upload's id, and keeps nothing when the content fails. */
export async function saveUpload(
  workspace: Workspace,
  name: string,
  content: AsyncIterable<Buffer>,
): Promise<string> {
  checkFileName(name);
  if ((await removeStale(rootOf(workspace), KEPT_MS)) >= MAX_WAITING_UPLOADS)
    throw new LakeweirError(`${MAX_WAITING_UPLOADS} uploads are waiting. Ingest them first.`);
  const id = randomUUID();
  await mkdir(join(rootOf(workspace), id), { recursive: true });
  try {
    await pipeline(content, createWriteStream(join(rootOf(workspace), id, name)));
    return id;
  } catch (error) {
    await discardUpload(workspace, id);
    throw error;
  }
}

/** The id must be a UUID. */
export async function uploadPath(workspace: Workspace, id: string): Promise<string> {
  const [name] = (await unlessMissing(readdir(join(rootOf(workspace), id)))) ?? [];
  if (name === undefined) throw new UsageError(`There is no upload ${id}. Send the file again.`);
  return join(rootOf(workspace), id, name);
}

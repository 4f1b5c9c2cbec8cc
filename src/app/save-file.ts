import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, lstat, rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { isSystemError } from '../diagnostics/errors.js';

/** Writes a file that has its name only once it is whole. One that it replaces passes on its mode. */
export async function saveFile(
  path: string,
  chunks: AsyncIterable<Buffer> | Iterable<string>,
): Promise<void> {
  const existing = await lstat(path).catch(() => undefined);
  // A rename would replace a link, a pipe or a device, such as /dev/stdout.
  if (existing && !existing.isFile()) return pipeline(chunks, createWriteStream(path));
  const draft = `${path}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    const options = { mode: existing?.mode, highWaterMark: 2 ** 22, flush: true };
    await pipeline(chunks, createWriteStream(draft, options));
    // The umask may have taken bits away.
    if (existing) await chmod(draft, existing.mode);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    if (isSystemError(error)) error.message = error.message.replace(draft, () => path);
    throw error;
  }
}

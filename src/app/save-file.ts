import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { lstat, rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';

/** Writes a file that has its name only once it is whole. */
export async function saveFile(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  const existing = await lstat(path).catch(() => undefined);
  // A rename would replace a link, a pipe or a device, such as /dev/stdout.
  if (existing && !existing.isFile()) return pipeline(chunks, createWriteStream(path));
  const draft = `${path}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    await pipeline(chunks, createWriteStream(draft, { highWaterMark: 2 ** 22 }));
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

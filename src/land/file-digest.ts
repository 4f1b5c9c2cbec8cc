import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { Worker } from 'node:worker_threads';

/** A thread can't load TypeScript, so the sources use the built file too. */
const THREAD = new URL('../../dist/land/digest-thread.js', import.meta.url);
/** From this size on, hashing beside the reading of the rows is worth starting a thread. */
const THREAD_BYTES = 64 * 2 ** 20;
const READ_BYTES = 2 ** 20;

export interface SizedFile {
  readonly path: string;
  readonly bytes: number;
}

export async function digestHere({ path, bytes }: SizedFile): Promise<string> {
  const hash = createHash('sha256');
  const buffer = Buffer.allocUnsafe(Math.min(bytes + 1, READ_BYTES));
  const handle = await open(path, 'r');
  try {
    for (;;) {
      const { bytesRead } = await handle.read(buffer);
      if (bytesRead === 0) break;
      hash.update(buffer.subarray(0, bytesRead));
    }
    await handle.sync();
  } finally {
    await handle.close();
  }
  return hash.digest('hex');
}

/** A file's SHA-256. It also flushes the file, since its producer may not have. */
export async function digestOf({ path, bytes }: SizedFile): Promise<string> {
  if (bytes < THREAD_BYTES) return digestHere({ path, bytes });
  const thread = new Worker(THREAD, { workerData: { path, bytes }, execArgv: [] });
  const [digest] = await once(thread, 'message');
  return digest;
}

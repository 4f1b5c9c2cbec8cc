import { Worker } from 'node:worker_threads';

/** A thread can't load TypeScript, so the sources use the built file too. */
const THREAD = new URL('../../../dist/populate/sqlite/thread.js', import.meta.url);
const KEPT_FOR_MS = 30_000;

let spare: { thread: Worker; expiry: NodeJS.Timeout } | undefined;

/** Starting a thread takes far longer than most reads, and an open console reads every few seconds. */
export function takeThread(): Worker {
  if (!spare) return new Worker(THREAD, { execArgv: [] });
  const { thread, expiry } = spare;
  spare = undefined;
  clearTimeout(expiry);
  thread.ref();
  return thread;
}

/** Keeps one thread for a while. Its connection must be closed. */
export async function giveBackThread(thread: Worker): Promise<void> {
  if (spare) return void (await thread.terminate());
  thread.removeAllListeners('message').removeAllListeners('error').unref();
  spare = { thread, expiry: setTimeout(() => takeThread().terminate(), KEPT_FOR_MS).unref() };
}

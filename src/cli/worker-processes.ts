/** `run --workers N`: the process that was started is worker 0, and starts the others. */
import { type ChildProcess, fork } from 'node:child_process';
import { once, setMaxListeners } from 'node:events';
import { LakeweirError } from '../diagnostics/errors.js';

const INDEX_VARIABLE = 'LAKEWEIR_WORKER_INDEX';
/** Longer than a commit waits for a cluster. */
const STOP_PATIENCE_MS = 45_000;

/** 0 in the process that the user started. */
export const workerIndex = (): number =>
  process.send ? Number(process.env[INDEX_VARIABLE] ?? 0) : 0;

/** Aborts when worker 0 hangs up, whether it is stopping or was killed. */
export function dismissal(): AbortSignal {
  const dismissed = new AbortController();
  const dismiss = (): void => {
    dismissed.abort();
    // There may be nobody left to end a worker that hangs.
    setTimeout(() => process.exit(1), STOP_PATIENCE_MS).unref();
  };
  if (process.connected) process.once('disconnect', dismiss).channel?.unref();
  else dismiss();
  return dismissed.signal;
}

async function superviseWorker(
  child: ChildProcess,
  index: number,
  stop: AbortSignal,
): Promise<void> {
  // Not a signal: Ctrl-C has sent one to every worker already, and a second would end it at once.
  const hangUp = (): unknown => child.connected && child.disconnect();
  if (stop.aborted) hangUp();
  stop.addEventListener('abort', hangUp);
  const [code, signal] = await once(child, 'exit');
  // A worker that dies of these had not started yet.
  if (code === 0 || signal === 'SIGINT' || signal === 'SIGTERM') return;
  const end = signal ? `was ended by ${signal}` : 'failed';
  throw new LakeweirError(`Worker ${index} ${end}, so the others were stopped.`);
}

export interface WorkerGroup {
  readonly count: number;
  readonly stop: AbortSignal;
  /** Each worker ends by itself, and the others go on. */
  readonly drain: boolean;
}

/** Runs this command again in `count - 1` processes, beside `runHere`. They stop together. */
export async function runWorkerGroup(
  { count, drain, ...given }: WorkerGroup,
  runHere: (stop: AbortSignal) => Promise<void>,
): Promise<void> {
  const ended = new AbortController();
  const stop = AbortSignal.any([given.stop, ended.signal]);
  setMaxListeners(0, stop);
  const others = Array.from({ length: count - 1 }, (_, at) => {
    const env = { ...process.env, [INDEX_VARIABLE]: String(at + 1) };
    return superviseWorker(fork(process.argv[1]!, process.argv.slice(2), { env }), at + 1, stop);
  });
  const failures: unknown[] = [];
  const awaitEnd = async (worker: Promise<void>): Promise<void> => {
    await worker.catch((error) => failures.push(error));
    if (!drain || failures.length > 0) ended.abort();
  };
  await Promise.all([runHere(stop), ...others].map(awaitEnd));
  if (failures.length > 0) throw failures[0];
}

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const GUARD = fileURLToPath(new URL('guard.js', import.meta.url));
const START_TIMEOUT_MS = 120_000;
const KEPT_OUTPUT_CHARACTERS = 4000;

export interface LocalServerOptions {
  readonly command: string;
  readonly args: readonly string[];
  /** The server's own folder. It is removed if this process dies while the server runs. */
  readonly folder: string;
  /** What the server prints once it accepts clients. */
  readonly ready: string;
  readonly stopSignal?: NodeJS.Signals;
  readonly user?: { uid: number; gid: number };
}

export interface LocalServer {
  /** Resolves once the server has exited. Its folder stays. */
  end(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts a server that cannot outlive this process. */
export async function startLocalServer(options: LocalServerOptions): Promise<LocalServer> {
  const { stopSignal = 'SIGKILL' } = options;
  // In a process group of its own, the guard survives whatever ends ours, and can tidy up.
  const guard = fork(GUARD, [JSON.stringify({ ...options, stopSignal })], {
    detached: true,
    silent: true,
    execArgv: [],
  });
  const closed = once(guard, 'close');
  const end = async (signal = stopSignal): Promise<void> => {
    // The callback takes the error of a guard that has already gone.
    guard.send(signal, () => {});
    await closed;
  };

  let output = '';
  const ready = new Promise<true>((resolve) => {
    for (const stream of [guard.stdout!, guard.stderr!]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output = output.slice(-KEPT_OUTPUT_CHARACTERS) + text;
        if (output.includes(options.ready)) resolve(true);
      });
    }
  });
  const timer = setTimeout(end, START_TIMEOUT_MS);
  const started = await Promise.race([ready, closed.then(() => false)]);
  clearTimeout(timer);
  if (!started) throw new Error(`${options.command} did not start:\n${output.trim()}`);
  return { end };
}

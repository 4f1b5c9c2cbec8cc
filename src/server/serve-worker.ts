import { type HostOptions, WorkerHost } from '../app/worker-host.js';
import type { Workspace } from '../app/workspace.js';
import { codeOf, LakeweirError, messageOf } from '../diagnostics/errors.js';
import { Access } from './access.js';
import { listen } from './listen.js';

export interface ServeOptions extends HostOptions {
  readonly host: string;
  readonly port: number;
  /** Nobody asked for the port, so the worker runs on without it when it is taken. */
  readonly isOptional: boolean;
}

/** Listens, and resolves the worker to run behind the server. The server closes with it. */
export async function serveWorker(
  workspace: Workspace,
  options: ServeOptions,
): Promise<(stop: AbortSignal) => Promise<void>> {
  const { host: address, port, isOptional } = options;
  const access = new Access(address, process.env);
  const host = new WorkerHost(workspace, options);
  const listener = await listen(host, access, { host: address, port }).catch((error) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is taken' : messageOf(error);
    const fault = `Can't listen on port ${port} of ${address}: ${cause}.`;
    if (!isOptional) throw new LakeweirError(`${fault} Choose another with --port.`);
    workspace.logger.warn(`${fault} Running without the console. Choose another port with --port.`);
  });
  if (listener) workspace.logger.info({ url: listener.url }, 'Serving the console');
  return async (stop) => {
    try {
      await host.run(stop);
    } finally {
      await listener?.close();
      await host.workspace.close();
    }
  };
}

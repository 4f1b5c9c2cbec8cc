/** The listener, health checks and the console's files. Fastify loads only once someone wants more. */
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { WorkerHost } from '../app/worker-host.js';
import { messageOf } from '../diagnostics/errors.js';
import type { Access } from './access.js';
import type { Api } from './api.js';
import { HttpError } from './http-error.js';

export interface Listener {
  readonly url: string;
  /** Rolls back the operations under way, and hangs up. */
  close(): Promise<void>;
}

const HEADERS = new Map([
  [
    'Content-Security-Policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ['X-Content-Type-Options', 'nosniff'],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
  ['Referrer-Policy', 'same-origin'],
  ['Cache-Control', 'no-store'],
]);

const FILES = new Map([
  ['/', ['index.html', 'text/html']],
  ['/console.js', ['console.js', 'text/javascript']],
  ['/console.css', ['console.css', 'text/css']],
  ['/icon.svg', ['icon.svg', 'image/svg+xml']],
]);

/** Long enough for the largest upload on a slow line. */
const REQUEST_TIMEOUT_MS = 3_600_000;

function answer(
  response: ServerResponse,
  status: number,
  type: string,
  body: string | Buffer,
): void {
  response.writeHead(status, { 'Content-Type': `${type}; charset=utf-8` }).end(body);
}

export async function listen(
  host: WorkerHost,
  access: Access,
  address: { readonly host: string; readonly port: number },
): Promise<Listener> {
  let api: Promise<Api> | undefined;
  const loadApi = (): Promise<Api> => {
    api ??= import('./api.js').then(({ createApi }) => createApi(host, access));
    return api;
  };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of HEADERS) response.setHeader(name, value);
    const path = request.url!.split('?', 1)[0]!;
    access.checkHost(request);
    if (path === '/healthz') return answer(response, 200, 'text/plain', 'ok\n');
    if (path === '/readyz') {
      const isReady = host.whyNotReady.length === 0;
      return answer(
        response,
        isReady ? 200 : 503,
        'text/plain',
        isReady ? 'ready\n' : 'not ready\n',
      );
    }
    // The API loads while the browser starts the script. A failure shows in the first call.
    if (path === '/console.js') response.once('finish', () => void loadApi().catch(() => {}));
    const [file, type] = FILES.get(path) ?? [];
    if (file)
      return answer(
        response,
        200,
        type!,
        await readFile(new URL(`../console/${file}`, import.meta.url)),
      );
    access.checkOrigin(request);
    if (path !== '/api/session') access.authorize(request);
    (await loadApi()).handle(request, response);
  }

  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MS }, (request, response) => {
    serve(request, response).catch((error) => {
      const status = error instanceof HttpError ? error.statusCode : 500;
      if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
      // A refused body is not read to its end.
      response.setHeader('Connection', 'close');
      answer(response, status, 'application/json', JSON.stringify({ error: messageOf(error) }));
    });
  });
  await once(server.listen(address), 'listening');
  const { address: ip, port } = server.address() as AddressInfo;
  return {
    url: `http://${ip.includes(':') ? `[${ip}]` : ip}:${port}`,
    async close() {
      server.close();
      await (await api)?.close();
      server.closeAllConnections();
    },
  };
}

import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from '../services/ports.js';

/** A way to a server that can be cut. */
export class Passage {
  /** The server's URL, through this passage. */
  url = '';
  readonly #sockets = new Set<Socket>();
  #isCut = false;

  static async to(serverUrl: string): Promise<Passage> {
    const passage = new Passage();
    const server = new URL(serverUrl);
    const listener = createServer((client) => passage.#pass(client, server));
    await once(listener.listen(0, LOOPBACK).unref(), 'listening');
    const url = new URL(serverUrl);
    url.host = `${LOOPBACK}:${(listener.address() as AddressInfo).port}`;
    passage.url = url.href;
    return passage;
  }

  cut(): void {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  mend(): void {
    this.#isCut = false;
  }

  #pass(client: Socket, { hostname, port }: URL): void {
    if (this.#isCut) return void client.destroy();
    const server = connect(Number(port), hostname);
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      this.#sockets.add(from);
      from.setNoDelay(true).pipe(to);
      from.on('error', () => {});
      from.on('close', () => {
        this.#sockets.delete(from);
        to.destroySoon();
      });
    }
  }
}

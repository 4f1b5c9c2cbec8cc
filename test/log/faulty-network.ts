import { connect, type Socket } from 'node:net';

export const PRODUCE = 0;
export const END_TXN = 26;

export type Fate = 'pass' | 'lose-request' | 'lose-reply' | 'delay';

/** Real sockets, on which the test decides the fate of each request. */
export function faultyDial(
  fateOf: (apiKey: number, port: number) => Fate,
): (host: string, port: number) => Socket {
  return (host, port) => {
    const socket = connect(port, host);
    const send = socket.write.bind(socket);
    const cut = (): void => void socket.destroy(new Error('cut by the test'));
    socket.write = (request: Buffer): boolean => {
      const fate = fateOf(request.readInt16BE(4), port);
      if (fate === 'lose-reply') socket.removeAllListeners('data').once('data', cut);
      if (fate === 'lose-request') cut();
      else if (fate === 'delay') setTimeout(() => socket.destroyed || send(request), 300);
      else send(request);
      return true;
    };
    return socket;
  };
}

/** Gives the fates to the next requests of one kind, and lets all others pass. */
export const inTurn =
  (apiKey: number, fates: Fate[]) =>
  (sent: number): Fate =>
    sent === apiKey ? (fates.shift() ?? 'pass') : 'pass';

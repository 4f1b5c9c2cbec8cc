import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

const handedOut = new Set<number>();

/** A free loopback port: the preferred one when nothing listens on it. */
export async function freePort(preferred = 0): Promise<number> {
  const probe = createServer().listen(preferred, LOOPBACK);
  try {
    await once(probe, 'listening');
  } catch (error) {
    if (preferred === 0) throw error;
    return freePort();
  }
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  // A server takes seconds to bind its port, and the system may offer it again meanwhile.
  if (preferred === 0 && handedOut.has(port)) return freePort();
  handedOut.add(port);
  return port;
}

import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LOOPBACK } from './ports.js';
import { runTool } from './tool.js';

/** Paths of PEM files. */
export interface Identity {
  readonly cert: string;
  readonly key: string;
}

export interface Certificates {
  readonly ca: string;
  /** Valid for the loopback address, and not for `localhost`. */
  readonly server: Identity;
  /** The server's key and certificate in one file, as Kafka reads them. */
  readonly serverStore: string;
  /** `CN=client`. */
  readonly client: Identity;
  /** The client's key, encrypted with `PASSPHRASE`. */
  readonly lockedKey: string;
  /** Signed by itself, and so trusted by nobody. */
  readonly stranger: Identity;
}

export const PASSPHRASE = 'open-sesame';

/** Makes a private authority and its certificates with OpenSSL. */
export async function makeCertificates(folder: string): Promise<Certificates> {
  const issue = async (name: string, by?: Identity): Promise<Identity> => {
    const identity = { cert: join(folder, `${name}.pem`), key: join(folder, `${name}.key`) };
    await runTool('openssl', [
      ...'req -x509 -noenc -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' '),
      ...['-subj', `/CN=${name}`, '-addext', `subjectAltName=IP:${LOOPBACK}`],
      ...['-out', identity.cert, '-keyout', identity.key],
      ...(by ? ['-CA', by.cert, '-CAkey', by.key] : []),
    ]);
    return identity;
  };
  const authority = await issue('authority');
  const server = await issue('server', authority);
  const client = await issue('client', authority);
  const serverStore = join(folder, 'server-store.pem');
  await writeFile(serverStore, [await readFile(server.key), await readFile(server.cert)]);
  const lockedKey = join(folder, 'locked.key');
  await runTool('openssl', [
    'pkey',
    '-in',
    client.key,
    '-out',
    lockedKey,
    '-aes256',
    '-passout',
    `pass:${PASSPHRASE}`,
  ]);
  return {
    ca: authority.cert,
    server,
    serverStore,
    client,
    lockedKey,
    stranger: await issue('stranger'),
  };
}

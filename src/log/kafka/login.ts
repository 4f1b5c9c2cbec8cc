/** TLS and SASL on a connection, and what their failures mean. */
import { isIP, type Socket } from 'node:net';
import { connect, type SecureContext } from 'node:tls';
import { LakeweirError, messageOf } from '../../diagnostics/errors.js';
import type { Secret } from '../../diagnostics/secret.js';
import { tlsFault } from '../../diagnostics/tls-faults.js';
import { errorType, rootCause } from './kafka-errors.js';
import type { Broker } from './kafkajs-internals.js';
import { protocolCall, WireWriter } from './wire.js';

export interface Login {
  readonly tls?: SecureContext | undefined;
  readonly sasl?:
    | {
        readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
        readonly username: string;
        readonly password: Secret;
      }
    | undefined;
}

const SASL_HANDSHAKE = { apiKey: 17, apiVersion: 1, apiName: 'SaslHandshake' };
const UNSUPPORTED_SASL_MECHANISM = 33;
/** As the length of a first answer, these two bytes would mean 350 MB. */
const TLS_ALERT = Buffer.from([0x15, 0x03]);
const WANTS_TLS = 'the broker answered in TLS';

/** The socket to speak Kafka on. A certificate must be trusted and name the host. */
export function secured(socket: Socket, host: string, { tls }: Login, onReady: () => void): Socket {
  if (tls) {
    const servername = isIP(host) ? undefined : host;
    const options = { socket, host, servername, secureContext: tls, rejectUnauthorized: true };
    return connect(options, onReady);
  }
  return socket.once('connect', onReady).once('data', (bytes: Buffer) => {
    if (bytes.subarray(0, 2).equals(TLS_ALERT)) socket.destroy(new Error(WANTS_TLS));
  });
}

/** A broker that wants SASL just hangs up on a client without it. Asked like this, it says so. */
export async function checkNoLoginWanted(broker: Broker, address: string): Promise<void> {
  const call = protocolCall(
    SASL_HANDSHAKE,
    [new WireWriter().string('').out.view()],
    (response) => ({
      errorCode: response.int(2),
      mechanisms: response.array(() => response.sized(2).toString()),
      clientSideThrottleTime: 0,
    }),
  );
  const { errorCode, mechanisms } = await broker.connectionPool.send(call);
  if (errorCode !== UNSUPPORTED_SASL_MECHANISM) return;
  throw new LakeweirError(
    `Kafka at ${address} wants a login by ${mechanisms.join(' or ')}. Set kafka.sasl.`,
  );
}

function saslRefusal(root: unknown, sasl: NonNullable<Login['sasl']>): string | undefined {
  if (errorType(root) === 'UNSUPPORTED_SASL_MECHANISM') {
    return `does not offer ${sasl.mechanism}. Check kafka.sasl.mechanism.`;
  }
  if (errorType(root) === 'ILLEGAL_SASL_STATE') {
    return 'takes no SASL login on this port. Check the port, or remove kafka.sasl.';
  }
  // kafkajs gives this name to a connection that was lost during the login, too.
  const isRefusal =
    (root as Error).name === 'KafkaJSSASLAuthenticationError' &&
    !/Closed connection|Connection (error|timeout)|Not connected/.test(messageOf(root));
  return isRefusal
    ? `refused the ${sasl.mechanism} login of user ${sasl.username}. Check kafka.sasl's username and password.`
    : undefined;
}

const provenLogins = new WeakSet<object>();

/** From then on a refusal is an outage: kafkajs can spoil a login by sending a request in the middle of it. */
export function noteLoginWorks({ sasl }: Login): void {
  if (sasl) provenLogins.add(sasl);
}

/** What to throw when the settings keep us out; undefined when a retry may help. */
export function loginFault(
  error: unknown,
  { sasl }: Login,
  link: { readonly seed: string },
): Error | undefined {
  const root = rootCause(error);
  const kafka = `Kafka at ${(root as { broker?: string }).broker ?? link.seed}`;
  if (messageOf(root).includes(WANTS_TLS))
    return new LakeweirError(`${kafka} wants TLS. Set kafka.tls.`);
  const refusal = sasl && !provenLogins.has(sasl) && saslRefusal(root, sasl);
  return refusal ? new LakeweirError(`${kafka} ${refusal}`) : tlsFault(root, kafka, 'kafka.tls');
}

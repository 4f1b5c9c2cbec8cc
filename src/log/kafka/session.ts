import { codeOf, LakeweirError, messageOf, OutageError } from '../../diagnostics/errors.js';
import type { Clock } from '../../time/clock.js';
import { within } from '../../time/waiting.js';
import { FencedError } from '../event-log.js';
import { DeniedError, errorType, remedyFor, rootCause } from './kafka-errors.js';
import { type ConnectionOptions, Link } from './link.js';
import { checkNoLoginWanted, loginFault } from './login.js';

export interface SessionOptions extends ConnectionOptions {
  readonly clock: Clock;
}

export type Asker = Pick<Session, 'ask'>;

const HANDSHAKE_TIMEOUT_MS = 3000;
const REQUEST_TIMEOUT_MS = 20_000;
/** How long a cluster may give no sign of life, and how long a live one may take to settle. */
const UNREACHABLE_PATIENCE_MS = 4000;
const PATIENCE_MS = 30_000;
const MAX_BACKOFF_MS = 500;
const SUSPICIOUS_HANG_UPS = 2;

export const connectionClosed = (): OutageError =>
  new OutageError('The connection to Kafka was closed.');

const isHangUp = (error: unknown): boolean =>
  (rootCause(error) as Error).name.startsWith('KafkaJSConnection');

/** Asks a cluster, again and on new connections if need be, until it answers or patience ends. */
export class Session {
  readonly #options: SessionOptions;
  readonly #closed = new AbortController();
  #link: Link | undefined;
  #nextSeed: number;
  #hasAnswer = false;

  constructor(options: SessionOptions) {
    this.#options = options;
    this.#nextSeed = Math.floor(Math.random() * options.brokers.length);
  }

  /** The request may run several times, and an earlier run may still take effect later. */
  async ask<T>(request: (link: Link) => Promise<T>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<T> {
    const { clock, brokers } = this.#options;
    const startMs = clock.now();
    let reachedMs = startMs;
    let hangUps = 0;
    for (let attempt = 0; ; attempt++) {
      if (this.#closed.signal.aborted) throw connectionClosed();
      this.#link ??= new Link(this.#options, brokers[this.#nextSeed++ % brokers.length]!);
      const link = this.#link;
      try {
        if (!link.isConnected) await this.#inTime(link.connected, HANDSHAKE_TIMEOUT_MS);
        reachedMs = clock.now();
        if (hangUps === SUSPICIOUS_HANG_UPS && !this.#hasAnswer && !this.#options.sasl) {
          await this.#inTime(checkNoLoginWanted(link.anyBroker, link.seed), HANDSHAKE_TIMEOUT_MS);
        }
        const answer = await this.#inTime(request(link), timeoutMs);
        this.#hasAnswer = true;
        return answer;
      } catch (error) {
        const remedy = this.#remedyOrThrow(error, link);
        if (link.isConnected && isHangUp(error)) hangUps++;
        if (remedy === 'reconnect') this.#drop(link);
        const isUnreachable =
          clock.now() - reachedMs > UNREACHABLE_PATIENCE_MS &&
          attempt + 1 >= brokers.length &&
          !link.isConnected;
        if (isUnreachable || clock.now() - startMs > PATIENCE_MS) {
          const fault = isUnreachable ? "Can't reach Kafka" : 'Kafka is not ready';
          throw new OutageError(`${fault} at ${brokers.join(', ')}: ${describe(error)}.`);
        }
        // A transaction that is still ending takes a millisecond or two.
        const backoffMs = (remedy === 'wait' ? 1 : 10) * 2 ** attempt;
        await clock.sleep(Math.min(backoffMs, MAX_BACKOFF_MS), this.#closed.signal);
      }
    }
  }

  close(): void {
    this.#closed.abort();
    if (this.#link) this.#drop(this.#link);
  }

  #drop(link: Link): void {
    link.close();
    if (this.#link === link) this.#link = undefined;
  }

  #remedyOrThrow(error: unknown, link: Link): 'wait' | 'reconnect' {
    if (error instanceof LakeweirError) throw error;
    // kafkajs wraps a denial that it meets while it refreshes its metadata.
    if (rootCause(error) instanceof DeniedError) throw rootCause(error);
    const fault = loginFault(error, this.#options, link);
    if (fault) throw fault;
    const remedy = remedyFor(error);
    if (remedy === 'reclaim')
      throw new FencedError(`Kafka ended a transaction: ${describe(error)}.`);
    if (remedy !== 'none') return remedy;
    throw new LakeweirError(`Kafka refused a request: ${describe(error)}.`, { cause: error });
  }

  async #inTime<T>(work: Promise<T>, timeoutMs: number): Promise<T> {
    const answer = await within(
      work.then((value) => ({ value })),
      timeoutMs,
      this.#options.clock,
    );
    if (!answer) throw new Error(`no answer in ${timeoutMs / 1000} seconds`);
    return answer.value;
  }
}

function describe(error: unknown): string {
  const root = rootCause(error);
  const message = messageOf(root).replace(/\.$/, '');
  if (message.includes('before secure TLS')) {
    return 'it hung up on the TLS handshake. If this port has no TLS, set kafka.tls to false';
  }
  const name = errorType(root) ?? codeOf(root) ?? '';
  return message.includes(name) ? message : `${message} (${name})`;
}

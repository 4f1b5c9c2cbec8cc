import { LakeweirError } from '../../diagnostics/errors.js';

/** The broker's errors that Fetch and Produce can meet, by the names that kafkajs gives them. */
const NAMES: Readonly<Record<number, string>> = {
  1: 'OFFSET_OUT_OF_RANGE',
  2: 'CORRUPT_MESSAGE',
  3: 'UNKNOWN_TOPIC_OR_PARTITION',
  5: 'LEADER_NOT_AVAILABLE',
  6: 'NOT_LEADER_FOR_PARTITION',
  7: 'REQUEST_TIMED_OUT',
  10: 'MESSAGE_TOO_LARGE',
  18: 'RECORD_LIST_TOO_LARGE',
  19: 'NOT_ENOUGH_REPLICAS',
  20: 'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  29: 'TOPIC_AUTHORIZATION_FAILED',
  32: 'INVALID_TIMESTAMP',
  45: 'OUT_OF_ORDER_SEQUENCE_NUMBER',
  46: 'DUPLICATE_SEQUENCE_NUMBER',
  47: 'INVALID_PRODUCER_EPOCH',
  48: 'INVALID_TXN_STATE',
  49: 'INVALID_PRODUCER_ID_MAPPING',
  51: 'CONCURRENT_TRANSACTIONS',
  53: 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
  56: 'KAFKA_STORAGE_ERROR',
  59: 'UNKNOWN_PRODUCER_ID',
  87: 'INVALID_RECORD',
  90: 'PRODUCER_FENCED',
};

/** Shaped like kafkajs's protocol errors, so that one table sorts both. */
export class BrokerError extends Error {
  readonly type: string;

  constructor(code: number, topic: string) {
    const type = NAMES[code] ?? `error ${code}`;
    super(`${type} on ${topic}`);
    this.type = type;
  }
}

export const TOPIC_AUTHORIZATION_FAILED = 29;

/** An ACL is missing. */
export class DeniedError extends LakeweirError {
  constructor(operation: string, resource: string) {
    super(
      `Kafka denies ${operation} on ${resource}. Grant that ACL to the user that Lakeweir logs in as.`,
    );
  }
}

/** kafkajs wraps what it retried, and what a request reported for each topic. */
export function rootCause(error: unknown): unknown {
  const { cause, errors } = error as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner instanceof Error && inner !== error ? rootCause(inner) : error;
}

/** The name of the broker's error; undefined when the broker did not answer. */
export const errorType = (error: unknown): string | undefined =>
  (rootCause(error) as { type?: string }).type;

export type Remedy = 'wait' | 'reconnect' | 'reclaim' | 'none';

const WAIT = /^(CONCURRENT_TRANSACTIONS|GROUP_LOAD_IN_PROGRESS|NOT_ENOUGH_REPLICAS.*)$/;
const RECLAIM =
  /^(PRODUCER_FENCED|INVALID_PRODUCER_.*|INVALID_TXN_STATE|OUT_OF_ORDER_.*|UNKNOWN_PRODUCER_ID)$/;
const HOPELESS = /AUTHORIZATION|TOO_LARGE|^INVALID_|^UNSUPPORTED_|^POLICY_|^INCONSISTENT_/;

export function remedyFor(error: unknown): Remedy {
  const root = rootCause(error);
  if (root instanceof TypeError || root instanceof ReferenceError) return 'none';
  const type = errorType(root) ?? '';
  if (WAIT.test(type)) return 'wait';
  if (RECLAIM.test(type)) return 'reclaim';
  return HOPELESS.test(type) ? 'none' : 'reconnect';
}

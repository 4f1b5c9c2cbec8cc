import { BrokerError, DeniedError, TOPIC_AUTHORIZATION_FAILED } from './kafka-errors.js';
import type { Broker } from './kafkajs-internals.js';
import { READ_COMMITTED } from './offsets.js';
import type { AbortedTransaction } from './record-batch.js';
import { protocolCall, WireWriter } from './wire.js';

/** Version 10 is the first that may carry zstd. */
const FETCH = { apiKey: 1, apiVersion: 11, apiName: 'Fetch' };

export interface FetchTarget {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly maxWaitMs: number;
  readonly maxBytes: number;
}

export interface Fetched {
  readonly stableOffset: number;
  readonly aborted: readonly AbortedTransaction[];
  readonly bytes: Buffer;
}

export async function fetchPartition(
  broker: Broker,
  { topic, partition, offset, maxWaitMs, maxBytes }: FetchTarget,
): Promise<Fetched> {
  const body = new WireWriter();
  body.int(4, -1).int(4, maxWaitMs).int(4, 1).int(4, maxBytes).int(1, READ_COMMITTED);
  body.int(4, 0).int(4, -1); // no fetch session
  body.int(4, 1).string(topic).int(4, 1);
  body.int(4, partition).int(4, -1).long(offset).long(-1).int(4, maxBytes);
  body.int(4, 0).string(''); // no forgotten topics, no rack

  const call = protocolCall<Fetched>(FETCH, [body.out.view()], (response) => {
    const clientSideThrottleTime = response.int(4);
    const check = (code: number): void => {
      if (code === TOPIC_AUTHORIZATION_FAILED) throw new DeniedError('Read', `topic ${topic}`);
      if (code !== 0) throw new BrokerError(code, topic);
    };
    check(response.int(2));
    response.int(4); // session
    // A broker that throttles us answers with no topics.
    if (response.int(4) === 0) {
      return {
        clientSideThrottleTime,
        stableOffset: Number.POSITIVE_INFINITY,
        aborted: [],
        bytes: Buffer.alloc(0),
      };
    }
    response.sized(2); // topic
    response.int(4); // how many partitions
    response.int(4); // partition
    check(response.int(2));
    response.long(); // high watermark
    const stableOffset = Number(response.long());
    response.long(); // log start
    const aborted = response.array(() => ({
      producerId: response.long(),
      firstOffset: Number(response.long()),
    }));
    response.int(4); // preferred replica
    return { clientSideThrottleTime, stableOffset, aborted, bytes: response.sized(4) };
  });
  return broker.connectionPool.send(call);
}

import type { Parcel } from '../event-log.js';
import type { Broker } from './kafkajs-internals.js';
import { BATCH_HEADER_BYTES, type BatchStamp, writeBatch } from './record-batch.js';
import { HEADER_ROOM_BYTES, protocolCall, WireWriter } from './wire.js';

const PRODUCE = { apiKey: 0, apiVersion: 7, apiName: 'Produce' };
const ALL_REPLICAS = -1;
const REPLICATION_TIMEOUT_MS = 15_000;
const FRAMING_BYTES = 300;

export type StampedParcel = Parcel & BatchStamp;

export interface Receipt {
  readonly topic: string;
  readonly partition: number;
  readonly errorCode: number;
}

export function byTopic<Thing extends { readonly topic: string }>(
  things: readonly Thing[],
): [string, Thing[]][] {
  const topics = [...new Set(things.map(({ topic }) => topic))];
  return topics.map((topic) => [topic, things.filter((thing) => thing.topic === topic)]);
}

/** Sends at most one parcel for each partition. */
export async function produce(
  broker: Broker,
  transactionalId: string | null,
  parcels: readonly StampedParcel[],
): Promise<Receipt[]> {
  const size = parcels.reduce(
    (sum, { records }) => sum + records.length + BATCH_HEADER_BYTES + FRAMING_BYTES,
    FRAMING_BYTES,
  );
  const topics = byTopic(parcels);
  const body = new WireWriter(HEADER_ROOM_BYTES + size);
  body.out.length = HEADER_ROOM_BYTES;
  body
    .string(transactionalId)
    .int(2, ALL_REPLICAS)
    .int(4, REPLICATION_TIMEOUT_MS)
    .int(4, topics.length);
  for (const [topic, own] of topics) {
    body.string(topic).int(4, own.length);
    for (const parcel of own) {
      body.int(4, parcel.partition).int(4, BATCH_HEADER_BYTES + parcel.records.length);
      writeBatch(body, parcel, parcel, transactionalId !== null);
    }
  }

  const call = protocolCall<{ receipts: Receipt[] }>(
    PRODUCE,
    body,
    (response) => {
      const receipts = response.array(() => {
        const topic = response.sized(2).toString();
        return response.array(() => {
          const receipt = { topic, partition: response.int(4), errorCode: response.int(2) };
          response.long(); // base offset
          response.long(); // append time
          response.long(); // log start
          return receipt;
        });
      });
      return { receipts: receipts.flat(), clientSideThrottleTime: response.int(4) };
    },
    HEADER_ROOM_BYTES,
  );
  return (await broker.connectionPool.send(call)).receipts;
}

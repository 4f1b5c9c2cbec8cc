import type { Parcel } from '../event-log.js';
import type { Broker } from './kafkajs-internals.js';
import { BATCH_HEADER_BYTES, type BatchStamp, batchHeader } from './record-batch.js';
import { protocolCall, WireWriter } from './wire.js';

const PRODUCE = { apiKey: 0, apiVersion: 7, apiName: 'Produce' };
const ALL_REPLICAS = -1;
const REPLICATION_TIMEOUT_MS = 15_000;

export type StampedParcel = Parcel & BatchStamp;

export interface Receipt {
  readonly topic: string;
  readonly partition: number;
  readonly errorCode: number;
}

export function byTopic<Thing extends { readonly topic: string }>(
  things: readonly Thing[],
): [string, Thing[]][] {
  return [...Map.groupBy(things, ({ topic }) => topic)];
}

/** Sends at most one parcel for each partition. */
export async function produce(
  broker: Broker,
  transactionalId: string | null,
  parcels: readonly StampedParcel[],
): Promise<Receipt[]> {
  const topics = byTopic(parcels);
  const head = new WireWriter().string(transactionalId).int(2, ALL_REPLICAS);
  const body = [head.int(4, REPLICATION_TIMEOUT_MS).int(4, topics.length).out.view()];
  for (const [topic, own] of topics) {
    body.push(new WireWriter().string(topic).int(4, own.length).out.view());
    for (const parcel of own) {
      const { partition, records } = parcel;
      const place = new WireWriter().int(4, partition).int(4, BATCH_HEADER_BYTES + records.length);
      body.push(place.out.view(), batchHeader(parcel, parcel, transactionalId !== null), records);
    }
  }

  const call = protocolCall<{ receipts: Receipt[] }>(PRODUCE, body, (response) => {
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
  });
  return (await broker.connectionPool.send(call)).receipts;
}

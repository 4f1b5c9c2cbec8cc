import { gzipSync } from 'node:zlib';
import { crc32c } from '@node-rs/crc32';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { expect, test } from 'vitest';
import { markHeader, markOf } from '../../src/events/write-marks.js';
import { fetchPartition } from '../../src/log/kafka/fetch-request.js';
import { BrokerError } from '../../src/log/kafka/kafka-errors.js';
import type { Broker, ProtocolCall } from '../../src/log/kafka/kafkajs-internals.js';
import { fetchMetadata } from '../../src/log/kafka/metadata-request.js';
import { produce } from '../../src/log/kafka/produce-request.js';
import { batchHeader, readBatches } from '../../src/log/kafka/record-batch.js';
import { WireWriter } from '../../src/log/kafka/wire.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { type Batch, RecordCursor } from '../../src/log/record-cursor.js';
import { valuesIn } from '../log/records.js';
import { MemoryCluster } from '../simulation/broker/cluster.js';
import { answerOnWire } from '../simulation/broker/wire-requests.js';
import { World } from '../simulation/world.js';
import { fuzz, mutated, PATIENT } from './mutations.js';

const TOPIC = { name: 't', partitions: 1, maxRecordBytes: 8_000_000, appendTimes: true };
const STAMP = { producerId: 7n, producerEpoch: 0, sequence: 0, timeMs: 1 };
const VALUES = ['first', 'second, which is longer '.repeat(8), '', 'last'];

const outbox = new Outbox();
for (const [index, value] of VALUES.entries()) {
  const mark = markHeader({ kind: 'forwarded', timeMs: 1e12, partition: 3, offset: 900 });
  const key = spanOf(Buffer.from('key'));
  outbox
    .lane(TOPIC, 0)
    .add(index % 2 ? key : null, spanOf(Buffer.from(value)), index ? mark : undefined);
}
const PARCEL = outbox.take()[0]!;

function batchOf(records: Buffer, attributes = 0, offset = 0): Buffer {
  const bytes = Buffer.concat([batchHeader({ ...PARCEL, records }, STAMP), records]);
  bytes.writeBigInt64BE(BigInt(offset), 0);
  bytes.writeInt16BE(attributes, 21);
  return sealed(bytes);
}

/** With its length and checksum made right again. */
function sealed(bytes: Buffer): Buffer {
  if (bytes.length < 21) return bytes;
  bytes.writeInt32BE(bytes.length - 12, 8);
  bytes.writeUInt32BE(crc32c(bytes.subarray(21)), 17);
  return bytes;
}

async function fetched(bytes: Buffer, abortedFrom?: number): Promise<Batch> {
  const aborted = abortedFrom === undefined ? [] : [{ producerId: 7n, firstOffset: abortedFrom }];
  return { ...(await readBatches(bytes, 0, aborted)), offset: 0, caughtUp: true };
}

function xerial(records: Buffer): Buffer {
  const block = compressSync(records);
  const header = Buffer.from('82534e41505059000000000100000001', 'hex');
  return Buffer.concat([header, new WireWriter().int(4, block.length).out.view(), block]);
}

function zstdRawFrame(records: Buffer): Buffer {
  const header = Buffer.from('28b52ffd0058000000', 'hex');
  header.writeUIntLE((records.length << 3) | 1, 6, 3);
  return Buffer.concat([header, records]);
}

test.each<[string, number, (records: Buffer) => Buffer]>([
  ['plain', 0, (records) => records],
  ['gzip', 1, gzipSync],
  ['snappy', 2, compressSync],
  ['framed snappy', 2, xerial],
  ['lz4', 3, compressFrameSync],
  ['zstd', 4, zstdRawFrame],
])(
  'damaged %s records under a good checksum never hide the next batch',
  PATIENT,
  async (_, codec, pack) => {
    const packed = pack(PARCEL.records);
    expect(valuesIn(await fetched(batchOf(packed, codec)))).toEqual(VALUES);
    const next = batchOf(PARCEL.records, 0, VALUES.length);
    await fuzz(codec === 0 ? 3000 : 300, async (chance) => {
      const batch = await fetched(Buffer.concat([batchOf(mutated(packed, chance), codec), next]));
      let values: string[] = [];
      expect(() => {
        values = valuesIn(batch);
      }).not.toThrow();
      expect(values.slice(-VALUES.length)).toEqual(VALUES);
      for (const record = new RecordCursor(batch); record.next();) markOf(record);
    });
  },
);

test('a record that ends early is a fault, and takes no bytes of the next', async () => {
  const records = Buffer.from(PARCEL.records);
  records[0]! -= 4;
  expect(valuesIn(await fetched(batchOf(records)))).toEqual([
    expect.stringContaining('the batch at offset 0 is malformed'),
  ]);
});

test('damaged batch headers and markers are read or refused', PATIENT, () => {
  const marker = Buffer.from('2000000008000000000c00000000000000', 'hex');
  const batches = [
    batchOf(PARCEL.records, 0x10),
    batchOf(marker, 0x30, 4),
    batchOf(PARCEL.records, 0, 8),
  ];
  return fuzz(
    5000,
    async (chance) => {
      const at = chance.below(batches.length);
      const damaged = mutated(batches[at]!, chance);
      const bytes = Buffer.concat(
        batches.with(at, chance.happens(0.8) ? sealed(damaged) : damaged),
      );
      const batch = await fetched(bytes, 0);
      expect(valuesIn(batch).length).toBeLessThan(bytes.length + 1);
      expect(batch.nextOffset).toBeGreaterThanOrEqual(0);
    },
    ({ message }) => message.includes('fails its checksum'),
  );
});

test.each<[string, (broker: Broker) => Promise<unknown>]>([
  [
    'Fetch',
    (broker) =>
      fetchPartition(broker, { topic: 't', partition: 0, offset: 0, maxWaitMs: 0, maxBytes: 1000 }),
  ],
  ['Produce', (broker) => produce(broker, null, [{ ...PARCEL, ...STAMP }])],
  ['Metadata', (broker) => fetchMetadata(broker, ['t', 'missing'])],
])('a damaged %s response is read or refused', PATIENT, async (_, ask) => {
  const cluster = new MemoryCluster(new World(0));
  cluster.create('t', 2, {});
  const partition = cluster.topic('t').partitions[0]!;
  partition.append(batchOf(PARCEL.records, 0x10), 0, () => {});
  partition.mark(7n, 0, false, 0);
  const at = { cluster, node: partition.leader, lacksReplicas: () => false };
  const brokerThat = (change: (answer: Buffer) => Buffer): Broker => {
    const send = async ({ request, response }: ProtocolCall<unknown>): Promise<unknown> =>
      response.decode(
        change(await answerOnWire(request.apiName, (await request.encode()).buffer, at)),
      );
    return { connectionPool: { send } } as unknown as Broker;
  };
  await ask(brokerThat((answer) => answer));
  await fuzz(
    2000,
    (chance) => ask(brokerThat((answer) => mutated(answer, chance))),
    (error) => error instanceof BrokerError,
  );
});

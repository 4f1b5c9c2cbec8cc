import { createRequire } from 'node:module';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { tune } from '../../src/log/kafka/connection-tuning.js';
import type { Connection, ConnectionPool } from '../../src/log/kafka/kafkajs-internals.js';

const KafkaJsConnection = createRequire(import.meta.url)('kafkajs/src/network/connection');

function framed(payload: Buffer, correlationId: number): Buffer {
  const head = Buffer.alloc(8);
  head.writeInt32BE(4 + payload.length);
  head.writeInt32BE(correlationId, 4);
  return Buffer.concat([head, payload]);
}

/** The payloads that a tuned connection finds in these chunks. */
function payloadsOf(chunks: readonly Buffer[]): Buffer[] {
  const logger = { namespace: () => logger, debug: () => {} };
  const connection: Connection = new KafkaJsConnection({ host: 'broker', port: 1, logger });
  const payloads: Buffer[] = [];
  const fulfillRequest = ({ payload }: { payload: Buffer }): number => payloads.push(payload);
  Object.assign(connection.requestQueue, { fulfillRequest });
  tune({ pool: [connection] } as unknown as ConnectionPool);
  for (const chunk of chunks) connection.processData(chunk);
  return payloads;
}

test('responses come whole and in order, wherever the network cuts them', async () => {
  const size = fc.oneof(fc.nat(20), fc.nat(200_000));
  const cuts = fc.array(size, { maxLength: 20 });
  const property = fc.property(fc.array(size, { maxLength: 6 }), cuts, (sizes, lengths) => {
    const payloads = sizes.map((length, index) => Buffer.alloc(length, `${index} abcdefghi`));
    let rest = Buffer.concat(payloads.map(framed));
    const chunks = [...lengths, rest.length].map((length) => {
      const chunk = rest.subarray(0, length);
      rest = rest.subarray(length);
      return chunk;
    });
    const found = payloadsOf(chunks.filter(({ length }) => length > 0));
    expect(found.map((payload, index) => payload.equals(payloads[index]!))).toEqual(
      sizes.map(() => true),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { digestOfWrites } from '../client/stored-writes.js';
import { type ServerWork, withServer } from '../harness/project.js';
import { medianOfRounds } from '../harness/sides.js';
import { measureSpan, type Usage } from '../harness/usage.js';
import type { Case } from './case.js';
import { batchesOf, createPress, jsonOf } from './press.js';

const PEER = fileURLToPath(new URL('http-peer.js', import.meta.url));

async function post(url: string, body: Buffer): Promise<void> {
  const options = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const [response] = await once(request(url, options).end(body), 'response');
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url} answered ${answer}`);
}

/** Each client posts JSON arrays, one when its last is durable. The very first is not timed. */
const httpWrites =
  (fullCount: number, batchSize: number, { clients = 1, rounds = 1 } = {}): Case =>
  async (options) => {
    const count = Math.ceil(fullCount * options.scale);
    const [first, ...bodies] = Array.from(batchesOf(batchSize + count, batchSize), (batch) =>
      Buffer.from(`[${batch.map(jsonOf)}]`),
    );
    const postAll: ServerWork<Usage> = async (server, pid) => {
      const url = `${server}/api/tables/press/writes`;
      await post(url, first!);
      const waiting = bodies.values();
      const client = async (): Promise<void> => {
        for (const body of waiting) await post(url, body);
      };
      return measureSpan(pid, () => Promise.all(Array.from({ length: clients }, client)));
    };
    const usage = await medianOfRounds(options.sides, rounds, async (side) => {
      const { project, brokers, topic } = await createPress(options);
      const used = await (side === 'lakeweir'
        ? project.serve(postAll)
        : withServer('The peer', (port) => [PEER, port, topic, brokers], postAll));
      return {
        ...used,
        output: await digestOfWrites(project, batchSize + count, { inAnyOrder: clients > 1 }),
      };
    });
    return { count, unit: 'writes', target: 1, peerName: 'node:http + kafkajs', ...usage };
  };

export const httpCases: Record<string, Case> = {
  'http-writes-small': httpWrites(3000, 10, { rounds: 3 }),
  'http-devices': httpWrites(20_000, 1, { clients: 50 }),
  'http-writes': httpWrites(1_000_000, 5000),
};

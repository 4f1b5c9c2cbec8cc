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

/** One client posts JSON arrays, each when the last is durable. The first is not timed. */
const httpWrites =
  (fullCount: number, batchSize: number): Case =>
  async (options) => {
    const count = Math.ceil(fullCount * options.scale);
    const [first, ...bodies] = Array.from(batchesOf(batchSize + count, batchSize), (batch) =>
      Buffer.from(`[${batch.map(jsonOf)}]`),
    );
    const postAll: ServerWork<Usage> = async (server, pid) => {
      const url = `${server}/api/tables/press/writes`;
      await post(url, first!);
      return measureSpan(pid, async () => {
        for (const body of bodies) await post(url, body);
      });
    };
    const usage = await medianOfRounds(options.sides, 1, async (side) => {
      const { project, brokers, topic } = await createPress(options);
      const used = await (side === 'lakeweir'
        ? project.serve(postAll)
        : withServer('The peer', (port) => [PEER, port, topic, brokers], postAll));
      return { ...used, output: await digestOfWrites(project, batchSize + count) };
    });
    return { count, unit: 'writes', target: 1, peerName: 'node:http + kafkajs', ...usage };
  };

export const httpCases: Record<string, Case> = {
  'http-writes-small': httpWrites(5000, 10),
  'http-writes': httpWrites(1_000_000, 5000),
};

/** The requests that Lakeweir encodes itself, answered byte for byte. */
import { WireReader, WireWriter } from '../../../src/log/kafka/wire.js';
import type { MemoryCluster } from './cluster.js';
import { Refusal } from './refusal.js';

export interface WireRequest {
  readonly cluster: MemoryCluster;
  readonly node: number;
  readonly request: WireReader;
  readonly response: WireWriter;
  /** Whether the replicas are slow just now. */
  readonly lacksReplicas: () => boolean;
}

function codeOf(work: () => void): number {
  try {
    work();
    return 0;
  } catch (error) {
    if (error instanceof Refusal) return error.code;
    throw error;
  }
}

function produce({ cluster, node, request, response, lacksReplicas }: WireRequest): void {
  const { chance, nowMs } = cluster.world;
  const transactionalId = request.sized(2).toString();
  request.int(2); // acks
  request.int(4); // timeout
  const topics = request.array(() => ({
    topic: request.sized(2).toString(),
    batches: request.array(() => ({ index: request.int(4), bytes: request.sized(4) })),
  }));
  response.int(4, topics.length);
  for (const { topic, batches } of topics) {
    response.string(topic).int(4, batches.length);
    for (const { index, bytes } of batches) {
      const code = codeOf(() => {
        const partition = cluster.partitionOn(node, topic, index);
        if (lacksReplicas()) throw new Refusal('NOT_ENOUGH_REPLICAS');
        partition.append(bytes, nowMs, (epoch) =>
          cluster.transaction(transactionalId).verify(epoch, partition),
        );
        if (!lacksReplicas()) return;
        const late = ['REQUEST_TIMED_OUT', 'NOT_ENOUGH_REPLICAS_AFTER_APPEND'] as const;
        throw new Refusal(chance.pick([...late, 'NOT_LEADER_FOR_PARTITION']));
      });
      response.int(4, index).int(2, code).long(-1).long(-1).long(0);
    }
  }
  response.int(4, 0);
}

async function fetch({ cluster, node, request, response }: WireRequest): Promise<void> {
  const { world } = cluster;
  const [, maxWaitMs, , , isolation] = ([4, 4, 4, 4, 1, 4, 4, 4] as const).map((size) =>
    request.int(size),
  );
  if (isolation !== 1) throw new TypeError('Only read_committed is simulated.');
  const topic = request.sized(2).toString();
  const [, index] = [request.int(4), request.int(4), request.int(4)] as const;
  const offset = Number(request.long());
  const partition = cluster.topic(topic).partitions[index]!;
  if (partition.leader === node && partition.stable <= offset) {
    await new Promise<void>((wake) => {
      partition.onChange(wake);
      world.after(maxWaitMs!, wake);
    });
  }
  const code = codeOf(() => {
    if (offset > cluster.partitionOn(node, topic, index).end)
      throw new Refusal('OFFSET_OUT_OF_RANGE');
  });
  const { bytes, aborted } = partition.read(offset, world.chance.pick([2, 10, 1000, 1000]));
  response.int(4, 0).int(2, 0).int(4, 0).int(4, 1).string(topic).int(4, 1);
  response.int(4, index).int(2, code).long(partition.end).long(partition.stable).long(0);
  response.int(4, aborted.length);
  for (const { producerId, firstOffset } of aborted) response.long(producerId).long(firstOffset);
  response.int(4, -1).int(4, bytes.length).out.append(bytes);
}

function metadata({ cluster, request, response }: WireRequest): void {
  const names = request.array(() => request.sized(2).toString());
  response.int(4, 0).int(4, 0).string(null).int(4, 0).int(4, names.length);
  for (const name of names) {
    const partitions = cluster.topics.get(name)?.partitions ?? [];
    const code = codeOf(() => cluster.topic(name));
    response.int(2, code).string(name).int(1, 0).int(4, partitions.length);
    for (const [index, { leader }] of partitions.entries())
      response.int(2, 0).int(4, index).int(4, leader).int(4, 0).int(4, 0).int(4, 0).int(4, 0);
    response.int(4, -(2 ** 31));
  }
}

const ANSWERS: Readonly<Record<string, (request: WireRequest) => unknown>> = {
  Produce: produce,
  Fetch: fetch,
  Metadata: metadata,
  // This is how a listener without SASL answers.
  SaslHandshake: ({ response }) => response.int(2, 34).int(4, 0),
};

export async function answerOnWire(
  apiName: string,
  body: Buffer,
  at: Omit<WireRequest, 'request' | 'response'>,
): Promise<Buffer> {
  const response = new WireWriter();
  await ANSWERS[apiName]!({ ...at, request: new WireReader(body), response });
  return response.out.view();
}

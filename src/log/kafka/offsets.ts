import { GROUP } from './link.js';
import type { Session } from './session.js';

export const EARLIEST = -2;
export const LATEST = -1;
export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;

export const partitionsUpTo = (count: number): number[] =>
  Array.from({ length: count }, (_, partition) => partition);

/** For each of the partitions, the first offset at or after a time; -1 if there is none. */
export function listOffsets(
  session: Session,
  topic: string,
  partitions: readonly number[],
  timestamp: number,
  isolationLevel = READ_UNCOMMITTED,
): Promise<number[]> {
  return session.ask(async (link) => {
    const offsets = new Map<number, number>();
    for (const [leader, own] of await link.byLeader(
      partitions.map((partition) => ({ topic, partition, timestamp })),
    )) {
      const { responses } = await leader.listOffsets({
        isolationLevel,
        topics: [{ topic, partitions: own }],
      });
      for (const { partition, offset } of responses[0]!.partitions)
        offsets.set(partition, Number(offset));
    }
    return partitions.map((partition) => offsets.get(partition)!);
  });
}

export function groupOffsets(
  session: Session,
  groupId: string,
  topic: string,
  partitions: readonly number[],
): Promise<(number | undefined)[]> {
  return session.ask(async (link) => {
    const coordinator = await link.coordinator(GROUP, groupId, topic);
    const topics = [{ topic, partitions: partitions.map((partition) => ({ partition })) }];
    const { responses } = await coordinator.offsetFetch({ groupId, topics });
    const offsets = new Map(
      responses[0]?.partitions.map(({ partition, offset }) => [partition, Number(offset)]),
    );
    return partitions
      .map((partition) => offsets.get(partition))
      .map((offset) => (offset === -1 ? undefined : offset));
  });
}

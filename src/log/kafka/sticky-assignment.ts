/**
 * Shares partitions evenly, and leaves each with the member that has it wherever that allows.
 * Two members may both claim one, after one of them was cut off.
 */
export function assignSticky(
  partitions: number,
  owned: ReadonlyMap<string, readonly number[]>,
): Map<string, number[]> {
  const members = [...owned.keys()].sort(
    (one, other) => owned.get(other)!.length - owned.get(one)!.length || one.localeCompare(other),
  );
  const shareOf = (rank: number): number =>
    Math.floor(partitions / members.length) + (rank < partitions % members.length ? 1 : 0);
  const free = new Set(Array.from({ length: partitions }, (_, partition) => partition));
  const take = (wanted: Iterable<number>, count: number): number[] => {
    const taken = [...new Set(wanted)].filter((partition) => free.has(partition)).slice(0, count);
    for (const partition of taken) free.delete(partition);
    return taken;
  };
  const kept = members.map((member, rank) => take(owned.get(member)!, shareOf(rank)));
  return new Map(
    members.map((member, rank) => [
      member,
      [...kept[rank]!, ...take(free, shareOf(rank) - kept[rank]!.length)],
    ]),
  );
}

const AT_ONCE = 4;

/** Like Promise.all over a map, a few at a time. After a failure it starts no more, and waits for the rest. */
export async function mapFew<Item, Result>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
  atOnce = AT_ONCE,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  let next = 0;
  const serve = async (): Promise<void> => {
    while (next < items.length && failures.length === 0) {
      const index = next++;
      results[index] = await work(items[index]!, index);
    }
  };
  await Promise.all(
    Array.from({ length: atOnce }, () => serve().catch((error) => failures.push(error))),
  );
  if (failures.length > 0) throw failures[0];
  return results;
}

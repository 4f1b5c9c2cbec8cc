/** The journal whose cursor says which dead letters have been resubmitted. */
export const RESUBMISSIONS = 'resubmissions';

/** Offsets in the dead-letters topic, all of whose records lie in its first partition. */
export class Resubmitted {
  /** Starts and exclusive ends in turn, rising. */
  readonly #edges: readonly number[];

  private constructor(edges: readonly number[]) {
    this.#edges = edges;
  }

  static parse(cursor: string | undefined): Resubmitted {
    return new Resubmitted(cursor === undefined ? [] : JSON.parse(cursor).ranges.flat());
  }

  has(offset: number): boolean {
    const edges = this.#edges;
    let passed = 0;
    for (let high = edges.length; passed < high;) {
      const middle = (passed + high) >> 1;
      if (edges[middle]! <= offset) passed = middle + 1;
      else high = middle;
    }
    return passed % 2 === 1;
  }

  /** A cursor with more offsets, and without those that retention has removed. `by` tells it from an equal one. */
  cursorWith(offsets: readonly number[], firstKept: number, by: string): string {
    const all = offsets.map((offset): [number, number] => [offset, offset + 1]);
    for (let at = 0; at < this.#edges.length; at += 2)
      all.push([this.#edges[at]!, this.#edges[at + 1]!]);
    const ranges: [number, number][] = [];
    for (const range of all.sort(([one], [other]) => one - other)) {
      const last = ranges.at(-1);
      if (last?.[1] === range[0]) last[1] = range[1];
      else if (range[1] > firstKept) ranges.push(range);
    }
    return JSON.stringify({ ranges, by });
  }
}

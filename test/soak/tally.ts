const EXAMPLES = 5;

/** Counts how often each of the numbers 0, 1, 2… is seen, in a byte each. */
export class Tally {
  readonly #name: string;
  #counts = new Uint8Array(1024);
  #total = 0;

  constructor(name: string) {
    this.#name = name;
  }

  get total(): number {
    return this.#total;
  }

  add(number: number): void {
    if (number >= this.#counts.length) {
      const counts = new Uint8Array(2 * number);
      counts.set(this.#counts);
      this.#counts = counts;
    }
    this.#counts[number] = Math.min(255, this.#counts[number]! + 1);
    this.#total++;
  }

  countOf(number: number): number {
    return this.#counts[number] ?? 0;
  }

  /** Where the counts differ from what is expected of the numbers below `end`. */
  problems(end: number, expectedOf: (number: number) => number = () => 1): string[] {
    const found = { lost: [] as number[], 'repeated or never sent': [] as number[] };
    for (let number = 0; number < Math.max(end, this.#counts.length); number++) {
      const excess = this.countOf(number) - (number < end ? expectedOf(number) : 0);
      if (excess !== 0) found[excess < 0 ? 'lost' : 'repeated or never sent'].push(number);
    }
    return Object.entries(found)
      .filter(([, numbers]) => numbers.length > 0)
      .map(
        ([fault, numbers]) =>
          `${this.#name}: ${numbers.length} ${fault}, such as ${numbers.slice(0, EXAMPLES).join(', ')}`,
      );
  }
}

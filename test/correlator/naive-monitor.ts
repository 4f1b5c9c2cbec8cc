import type { MonitorRules } from '../../src/correlator/rules.js';

export type Values = Record<string, string | number | null>;

interface Held {
  readonly column: string;
  readonly value: string | number;
  readonly offset: number;
  readonly timeMs: number;
  role: 'waiting' | 'riding' | 'kept';
}

/** The monitor's documented rules over plain arrays, with no thought for speed. It has one key column, `k`. */
export class NaiveMonitor {
  readonly results: object[] = [];
  replaced = 0;
  readonly #rules: MonitorRules;
  readonly #watched: string[];
  readonly #keys = new Map<string, Held[]>();

  constructor(rules: MonitorRules) {
    this.#rules = rules;
    this.#watched = rules.columns
      .map(({ name }) => name)
      .filter((name) => name !== 'k' && rules.watch.includes(name));
  }

  write({ k, ...values }: Values, offset: number, timeMs: number): void {
    const key = String(k);
    const written = Object.keys(values).filter((column) => values[column] !== null);
    const watched = this.#watched.filter((column) => written.includes(column));
    const hold = (column: string, role: Held['role']): void => {
      this.#keys.set(key, [
        ...this.#held(key),
        { column, value: values[column]!, offset, timeMs, role },
      ]);
    };
    for (const column of watched) {
      const [head, ...rest] = this.#queue(key, column);
      if (head?.role === 'waiting' && this.#rules.onRepeat === 'replace') this.replaced++;
      if (head && (head.role === 'kept' || this.#rules.onRepeat === 'replace'))
        this.#remove(key, [head]);
      else if (head && rest.length + 1 >= this.#rules.maxQueue)
        this.#leave(key, [head], 'maxQueue');
      hold(column, 'waiting');
    }
    for (const column of written.filter((each) => !this.#watched.includes(each))) {
      if (watched.length === 0) this.#remove(key, this.#queue(key, column));
      hold(column, watched.length > 0 ? 'riding' : 'waiting');
    }

    if (this.#watched.length === 0) {
      while (this.#expireOne(key, timeMs));
      this.#emit(key);
    }
    while (watched.length > 0) {
      const heads = this.#watched.map((column) => this.#queue(key, column)[0]);
      if (heads.includes(undefined) || heads.every((head) => head!.role === 'kept')) break;
      if (!this.#expireOne(key, Math.max(...heads.map((head) => head!.timeMs)))) this.#emit(key);
    }
    while (this.#byAge().length > this.#rules.maxPending) {
      const oldest = this.#byAge()[0]!;
      while (this.#held(oldest).length > 0) this.#leave(oldest, this.#heads(oldest), 'maxPending');
    }
  }

  expire(nowMs: number): void {
    while (this.#byAge().length > 0 && this.#expireOne(this.#byAge()[0]!, nowMs));
  }

  pendingKeys(): string[] {
    return this.#byAge()
      .filter((key) => this.#held(key).some(({ role }) => role !== 'kept'))
      .sort();
  }

  #held(key: string): Held[] {
    return this.#keys.get(key) ?? [];
  }

  #byAge(): string[] {
    const holding = [...this.#keys.keys()].filter((key) => this.#held(key).length > 0);
    return holding.sort((one, other) => this.#held(one)[0]!.offset - this.#held(other)[0]!.offset);
  }

  #queue(key: string, column: string): Held[] {
    return this.#held(key).filter((each) => each.column === column && each.role !== 'riding');
  }

  #heads(key: string): Held[] {
    return this.#rules.columns.flatMap(({ name }) => this.#queue(key, name).slice(0, 1));
  }

  /** The heads and what rides with them; for each column, the newest. */
  #winners(key: string, heads: Held[]): Held[] {
    const rides = ({ role, offset }: Held): boolean =>
      role === 'riding' && heads.some((head) => head.role === 'waiting' && head.offset === offset);
    const all = [...heads, ...this.#held(key).filter(rides)];
    return all.filter(
      (each) => !all.some(({ column, offset }) => column === each.column && offset > each.offset),
    );
  }

  #row(key: string, heads: Held[]): Values {
    const row: Values = Object.fromEntries(this.#rules.columns.map(({ name }) => [name, null]));
    for (const { column, value } of this.#winners(key, heads)) row[column] = value;
    return { ...row, k: key };
  }

  #remove(key: string, gone: Held[]): void {
    const left = this.#held(key).filter((each) => !gone.includes(each));
    const isCarried = ({ offset }: Held): boolean =>
      left.some((each) => each.offset === offset && each.role === 'waiting');
    this.#keys.set(
      key,
      left.filter((each) => each.role !== 'riding' || isCarried(each)),
    );
  }

  #emit(key: string): void {
    const heads = this.#heads(key);
    this.results.push(this.#row(key, heads));
    const isLast = ({ column }: Held): boolean =>
      !this.#watched.includes(column) || this.#queue(key, column).length === 1;
    const kept = this.#rules.deleteOnGet ? [] : this.#winners(key, heads).filter(isLast);
    for (const each of kept) each.role = 'kept';
    this.#remove(
      key,
      heads.filter((head) => !kept.includes(head)),
    );
  }

  #expireOne(key: string, nowMs: number): boolean {
    const { lifetimeMs } = this.#rules;
    const deadlineMs = Math.min(...this.#held(key).map(({ timeMs }) => timeMs)) + lifetimeMs;
    if (deadlineMs > nowMs) return false;
    const due = this.#heads(key).filter(
      ({ timeMs }) => timeMs + lifetimeMs <= nowMs && timeMs < deadlineMs,
    );
    this.#leave(key, due, 'lifetime', deadlineMs);
    return true;
  }

  #leave(key: string, heads: Held[], _reason: string, deadlineMs = Number.POSITIVE_INFINITY): void {
    const _missing = this.#watched.filter(
      (column) => !this.#queue(key, column).some(({ timeMs }) => timeMs < deadlineMs),
    );
    this.results.push({ ...this.#row(key, heads), _missing, _reason });
    this.#remove(key, heads);
  }
}

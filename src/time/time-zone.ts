import { DAY_MS } from './duration.js';

const MAX_CACHED_DAYS = 10_000;

/** An IANA time zone. Throws a RangeError for an unknown name. */
export class TimeZone {
  readonly name: string;
  readonly #offsetFormat: Intl.DateTimeFormat | undefined;
  readonly #offsetsByDay = new Map<number, number[]>();

  constructor(name: string) {
    this.name = name;
    // Loading Intl costs every command's start some milliseconds.
    this.#offsetFormat =
      name === 'UTC'
        ? undefined
        : new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  /** What the zone's clocks add to UTC at an instant. */
  offsetMsAt(instantMs: number): number {
    const text = this.#offsetFormat?.format(instantMs) ?? '';
    const [, sign, hours, minutes, seconds] = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
    if (!sign) return 0;
    const offsetSeconds = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds ?? 0);
    return offsetSeconds * (sign === '-' ? -1000 : 1000);
  }

  /** The instants at which the zone's clocks show a time: none or two when the clocks change. */
  instantsOf(wallClockMs: number): number[] {
    const offsets = this.#offsetsAround(Math.floor(wallClockMs / DAY_MS));
    if (offsets.length === 1) return [wallClockMs - offsets[0]!];
    return offsets
      .filter((offset) => this.offsetMsAt(wallClockMs - offset) === offset)
      .map((offset) => wallClockMs - offset);
  }

  #offsetsAround(day: number): number[] {
    let offsets = this.#offsetsByDay.get(day);
    if (!offsets) {
      if (this.#offsetsByDay.size >= MAX_CACHED_DAYS) this.#offsetsByDay.clear();
      offsets = [...new Set([day - 1, day + 2].map((each) => this.offsetMsAt(each * DAY_MS)))];
      this.#offsetsByDay.set(day, offsets);
    }
    return offsets;
  }
}

export const UTC: TimeZone = new TimeZone('UTC');

import { BadDataError, UsageError } from '../../diagnostics/errors.js';
import { counted, quoted } from '../../diagnostics/wording.js';
import type { Topic } from '../../log/event-log.js';
import { parseDuration } from '../../time/duration.js';
import { parseInstant } from '../../time/iso-time.js';
import type { TimeZone } from '../../time/time-zone.js';

/** One end of a range of writes. */
export type Bound =
  | { readonly kind: 'time'; readonly timeMs: number }
  /** By partition. Those that it leaves out are not in the range. */
  | { readonly kind: 'offsets'; readonly offsets: ReadonlyMap<number, number> }
  /** For each partition, the first offset from which a replay is exact. */
  | { readonly kind: 'earliest' };

export interface BoundContext {
  /** Such as `--from`. */
  readonly option: string;
  readonly zone: TimeZone;
  readonly nowMs: number;
}

/** An ISO 8601 time, a date for its midnight, or a duration for that long ago. */
export function parseTime(text: string, { option, zone, nowMs }: BoundContext): number {
  const agoMs = parseDuration(text);
  if (agoMs !== undefined) return nowMs - agoMs;
  try {
    const micros = parseInstant(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00` : text, zone);
    // The log counts milliseconds, so the first one at or after the time stands for it.
    return Number((micros + 999n) / 1000n);
  } catch (error) {
    if (!(error instanceof BadDataError)) throw error;
    throw new UsageError(`${option}: ${error.message}, nor a time ago like 15m.`);
  }
}

export function parseBound(text: string, writes: Topic, context: BoundContext): Bound {
  if (text === 'earliest') return { kind: 'earliest' };
  if (!/^(\d{1,15}|\d+:\d{1,15}(,\d+:\d{1,15})*)$/.test(text))
    return { kind: 'time', timeMs: parseTime(text, context) };

  const has = `${context.option} ${quoted(text)}: ${writes.name} has ${counted(writes.partitions, 'partition')}`;
  if (!text.includes(':')) {
    if (writes.partitions === 1 || Number(text) === 0) {
      const all = Array.from(
        { length: writes.partitions },
        (_, each) => [each, Number(text)] as const,
      );
      return { kind: 'offsets', offsets: new Map(all) };
    }
    throw new UsageError(`${has}. Give PARTITION:OFFSET for each one to replay, like 0:120,3:75.`);
  }
  const pairs = text.split(',').map((pair) => pair.split(':').map(Number) as [number, number]);
  const offsets = new Map(pairs);
  if (offsets.size < pairs.length || pairs.some(([partition]) => partition >= writes.partitions))
    throw new UsageError(`${has}, numbered from 0. Name each at most once.`);
  return { kind: 'offsets', offsets };
}

/** As `parseBound` reads them. */
export const formatOffsets = (offsets: readonly (readonly [number, number])[]): string =>
  offsets.map((pair) => pair.join(':')).join(',');

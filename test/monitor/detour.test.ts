import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Row } from '../../src/columns/row.js';
import { KeyText } from '../../src/events/key-text.js';
import { emptyBatch, RecordCursor } from '../../src/log/record-cursor.js';
import { Detour } from '../../src/monitor/detour.js';

interface Logged {
  readonly key: string;
  /** Its place among the writes that came at home. */
  readonly number: number;
  readonly firstOffset?: number;
}

const newDetour = (): Detour =>
  new Detour(new KeyText([{ name: 'k', type: { kind: 'string' } }], [0]), 1000);

const recordAt = (offset: number, valueEnd = 10): RecordCursor =>
  Object.assign(new RecordCursor(emptyBatch(0, true)), { offset, valueStart: 0, valueEnd });

/** One partition's log, in which a number stands for that many writes with another home. */
class Partition {
  readonly applied: Logged[] = [];
  sentRound = 0;
  #detour = newDetour();
  readonly #log: (Logged | number)[] = [];
  readonly #uncommitted: Logged[] = [];
  readonly #row = new Row(1);
  #offset = 0;
  #written = 0;

  write(key: string): void {
    this.#log.push({ key, number: this.#written++ });
  }

  writeAway(count: number): void {
    this.#log.push(count);
  }

  process(count = Infinity): void {
    for (; count-- > 0 && this.#offset < this.#log.length; this.#offset++)
      this.#apply(this.#log[this.#offset]!);
  }

  commit(): void {
    this.#log.push(...this.#uncommitted.splice(0));
  }

  restart(): void {
    this.commit();
    const saved = this.#detour.save();
    this.#detour = newDetour();
    this.#detour.restore(saved);
  }

  #apply(record: Logged | number): void {
    if (typeof record === 'number') {
      for (let left = record; left > 0; left--) this.#detour.sentAway();
      return;
    }
    this.#row.clear();
    this.#row.setText(0, record.key);
    if (record.firstOffset !== undefined) this.#detour.cameBack(record.firstOffset);
    else if (this.#detour.takes(recordAt(this.#offset), this.#row)) {
      this.sentRound++;
      this.#uncommitted.push({ ...record, firstOffset: this.#offset });
      return;
    }
    this.applied.push(record);
  }
}

test("each write is applied once, and a key's writes keep their order", async () => {
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom('x', 'y', 'z').map((key) => ({ key })) },
    fc.constantFrom('away', 'process', 'process', 'commit', 'restart'),
  );
  let sentRound = 0;
  await fc.assert(
    fc.property(fc.array(step, { minLength: 20, maxLength: 120 }), (steps) => {
      const partition = new Partition();
      const keys: string[] = [];
      for (const each of steps) {
        if (typeof each === 'object') {
          partition.write(each.key);
          keys.push(each.key);
        } else if (each === 'away') partition.writeAway(10_000);
        else if (each === 'process') partition.process(8);
        else partition[each]();
      }
      partition.process();
      partition.commit();
      partition.process();
      for (const key of ['x', 'y', 'z']) {
        expect(
          partition.applied.filter((each) => each.key === key).map((each) => each.number),
        ).toEqual(keys.flatMap((each, number) => (each === key ? [number] : [])));
      }
      sentRound += partition.sentRound;
    }),
    { seed: 20270104, numRuns: 200 },
  );
  expect(sentRound).toBeGreaterThan(200);
});

test('in a backlog, only the writes before the second probe are applied as they come', () => {
  const partition = new Partition();
  for (let key = 0; key < 100; key++) {
    partition.writeAway(1000);
    partition.write(`k${key}`);
  }
  partition.process();
  expect(partition.applied.map(({ number }) => number + 1)).toEqual([
    1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18, 19,
  ]);
});

test('writes stop going round after a backlog, even if they never pause', () => {
  const partition = new Partition();
  let key = 0;
  const writeMany = (): void => {
    for (const end = key + 1000; key < end; key++) partition.write(`k${key}`);
  };
  for (const _ of [1, 2]) {
    partition.writeAway(10_000);
    writeMany();
  }
  const sentInRounds = Array.from({ length: 30 }, () => {
    const before = partition.sentRound;
    partition.process();
    // These come before the copies, so something is on its way whenever one is processed.
    writeMany();
    partition.commit();
    return partition.sentRound - before;
  });
  expect(sentInRounds[0]).toBeGreaterThanOrEqual(1000);
  expect(sentInRounds.slice(-5)).toEqual([0, 0, 0, 0, 0]);
});

test('a write whose copy might not fit the topic is no probe', () => {
  const detour = newDetour();
  const row = new Row(1);
  row.setText(0, 'x');
  for (let count = 0; count < 10_000; count++) detour.sentAway();
  expect([detour.takes(recordAt(1, 990), row), detour.takes(recordAt(2), row)]).toEqual([
    false,
    true,
  ]);
});

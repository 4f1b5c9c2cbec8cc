import { lastValueFrom } from 'rxjs';
import { expect, test } from 'vitest';
import type { Reader, Step, Task } from '../../src/log/event-log.js';
import { Outbox } from '../../src/log/outbox.js';
import { emptyBatch } from '../../src/log/record-cursor.js';
import { runTask } from '../../src/log/run-task.js';

const RECORDS = 200;

/** The steps of a task whose records come one by one, up to when it would wait in vain. On virtual time. */
async function stepsFor(gapMs: number): Promise<Step[]> {
  const stop = new AbortController();
  const steps: Step[] = [];
  let [nowMs, offset] = [0, 0];
  const poll: Reader['poll'] = async (waitMs) => {
    const nextMs = offset < RECORDS ? (offset + 1) * gapMs : Infinity;
    nowMs = Math.min(nowMs + waitMs, nextMs);
    if (nowMs > RECORDS * gapMs + 1000) stop.abort();
    const batch = emptyBatch(offset, true);
    return nowMs < nextMs ? batch : { ...batch, nextOffset: ++offset };
  };
  const commit: Task['commit'] = async (step) => {
    if (!stop.signal.aborted) steps.push(step);
  };
  await lastValueFrom(
    runTask({
      task: { commit } as Task,
      reader: { poll, close: () => {} },
      processor: { outbox: new Outbox(), apply: async () => {} },
      offset,
      commitIntervalMs: 100,
      clock: { now: () => nowMs, sleep: async () => {} },
      stop: stop.signal,
    }),
  );
  return steps;
}

test('in a dense stream a step in five shows progress, and so does the last', async () => {
  const steps = await stepsFor(3);
  const shown = steps.filter(({ isInterim }) => !isInterim);
  expect(shown.length / steps.length).toBeCloseTo(1 / 5, 1);
  expect(steps.at(-1)).toMatchObject({ offset: RECORDS, isInterim: false });
});

test.each([21, 30, 70, 99])(
  'records %i ms apart take no step for progress alone, until the last',
  async (gapMs) => {
    const steps = (await stepsFor(gapMs)).filter(({ offset }) => offset > 0 && offset < RECORDS);
    expect(steps).toHaveLength(RECORDS - 1);
  },
);

test('in a thin stream each record takes one step, which shows it', async () => {
  const steps = (await stepsFor(130)).filter(({ offset }) => offset > 0);
  expect(steps.map(({ isInterim }) => isInterim)).toEqual(Array(RECORDS).fill(false));
});

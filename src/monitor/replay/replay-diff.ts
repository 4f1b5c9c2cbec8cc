import { ByteWriter } from '../../bytes/byte-writer.js';
import { JsonLines } from '../../events/json-lines.js';
import { printedValues } from '../../events/printed-row.js';
import { JsonEncoder } from '../../events/row-encoder.js';
import { LiveRows } from './live-rows.js';
import { PartitionRun } from './partition-run.js';
import { type Replay, sinkOf } from './replay-output.js';

export interface DiffCounts {
  added: number;
  dropped: number;
  altered: number;
  same: number;
}

/** The live values that differ, as the fields of a JSON object. A column that a row lacks is null. */
function formerValues(live: string, replayed: string): string {
  if (live === replayed) return '';
  const [before, after] = [printedValues(live), printedValues(replayed)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => (before.get(name) ?? 'null') !== (after.get(name) ?? 'null'))
    .map((name) => `${JSON.stringify(name)}:${before.get(name) ?? 'null'}`)
    .join(',');
}

/**
 * The rows that differ between the live topics and a replay, matched by `_id`, as pages of JSON
 * Lines. Each has `_change`, and an altered one has the live values in `_was`.
 */
export async function* diffLines(replay: Replay, counts: DiffCounts): AsyncGenerator<Buffer> {
  const { subject, partitions, kinds, tally } = replay;
  const lines = new JsonLines();
  const live = new Map<string, string>();
  const replayed: [id: string, line: string][] = [];
  const printed = new ByteWriter();
  const sink = sinkOf(replay, ({ fields }) => {
    const encoder = new JsonEncoder(fields);
    return (row, id) => {
      printed.length = 0;
      encoder.encode(row, printed);
      replayed.push([id(), printed.bytes.toString('utf8', 0, printed.length)]);
    };
  });
  const report = (change: keyof DiffCounts, line: string, more = ''): void => {
    counts[change]++;
    if (change !== 'same') lines.text.utf8(`{"_change":"${change}",${line.slice(1, -1)}${more}}\n`);
  };
  const compare = (): void => {
    for (const [id, line] of replayed.splice(0)) {
      const liveLine = live.get(id);
      live.delete(id);
      const former = liveLine === undefined ? undefined : formerValues(liveLine, line);
      if (former) report('altered', line, `,"_was":{${former}}`);
      else report(former === undefined ? 'added' : 'same', line);
    }
    for (const line of live.values()) report('dropped', line);
    live.clear();
  };

  for (const plan of partitions) {
    const opening = kinds.map((kind) =>
      LiveRows.open(subject, `${kind}.${subject.monitor.name}`, plan),
    );
    const published = (await Promise.all(opening)).flat();
    try {
      const run = new PartitionRun(subject, plan, sink, tally);
      await run.warmUp();
      for await (const reached of run.run()) {
        for (const rows of published) await rows.takeBefore(reached, live);
        compare();
        yield* lines.take();
      }
    } finally {
      for (const rows of published) await rows.close();
    }
  }
}

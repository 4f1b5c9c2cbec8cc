import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readingsOf, SENSORS, seattleHours } from '../../scripts/seattle-data.js';
import { readTopic } from '../../src/app/read-topic.js';
import { writeFile } from '../../src/app/write-file.js';
import { EMBEDDED, KAFKA_AVRO, Project } from '../support/project.js';
import { drain, textOf } from './scenario.js';

interface Case {
  readonly name: string;
  readonly table: object;
  readonly monitor: object;
  readonly writes: readonly object[];
  readonly tuples: readonly object[];
}

/** JSON is YAML, and that parser keeps every digit. */
const parseExactly = (json: string): unknown => parse(json, { intAsBigInt: true });
const toJson = (object: object): string =>
  JSON.stringify(object, (_, value) => (typeof value === 'bigint' ? `<${value}>` : value)).replace(
    /"<(-?\d+)>"/g,
    '$1',
  );

const CASES = parseExactly(readFileSync('test/cases/monitor.json', 'utf8')) as Case[];

describe.each([EMBEDDED, KAFKA_AVRO])('on $log', ({ settings, missing }) => {
  test.skipIf(missing)('every case gives its tuples', async () => {
    const workspace = new Project({
      ...settings,
      partitions: 2,
      tables: Object.fromEntries(CASES.map(({ table }, index) => [`t${index}`, table])),
      monitors: Object.fromEntries(
        CASES.map(({ monitor }, index) => [`m${index}`, { table: `t${index}`, ...monitor }]),
      ),
    }).workspace();
    for (const [index, { writes }] of CASES.entries()) {
      await writeFile(
        workspace,
        `t${index}`,
        Readable.from([Buffer.from(writes.map(toJson).join('\n'))]),
      );
    }
    await drain(workspace);
    for (const [index, { name, tuples }] of CASES.entries()) {
      const lines = (await textOf(readTopic(workspace, `tuples.m${index}`)))
        .split('\n')
        .slice(0, -1);
      expect(lines.map(parseExactly), name).toEqual(
        tuples.map((tuple) => ({ ...tuple, _id: expect.any(String) })),
      );
    }
  });

  test.skipIf(missing)(
    "Seattle's sensors give back the 8,759 source rows, live and replayed",
    async () => {
      const { name: _, ...example } = parse(readFileSync('topology/seattle/lakeweir.yaml', 'utf8'));
      const project = new Project({
        tables: example.tables,
        monitors: example.monitors,
        ...settings,
      });
      for (const sensor of SENSORS) await project.ok(['write', 'weather'], readingsOf(sensor));
      await project.ok(['run', '--drain']);

      const tuples = await project.json('read', 'tuples.complete_hour');
      const byDate = tuples.toSorted((one, other) =>
        String(one.date).localeCompare(String(other.date)),
      );
      expect(byDate.length).toBe(8759);
      expect(byDate).toEqual(
        seattleHours().map((hour) => ({
          ...hour,
          date: `${hour.date}.000Z`,
          _id: expect.any(String),
        })),
      );
      expect(new Set(tuples.map(({ _id }) => _id)).size).toBe(8759);
      expect(await project.json('replay', 'complete_hour')).toEqual(tuples);
    },
  );
});

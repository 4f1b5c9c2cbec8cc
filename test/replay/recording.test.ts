import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadRecording } from '../../src/app/load-recording.js';
import { readTopic } from '../../src/app/read-topic.js';
import { recordLog } from '../../src/app/record-log.js';
import { Project } from '../support/project.js';
import { drain, FastClock, PAIRS, produce, rowsOf } from './fast-project.js';

async function recording(topics?: string[]): Promise<Buffer> {
  const project = new Project(PAIRS);
  const workspace = project.workspace(new FastClock());
  await produce(workspace, 'writes.t', [{ id: 'p', a: 1, b: 2 }]);
  await drain(workspace);
  const path = join(project.folder, 'all.rec');
  await recordLog(workspace, path, { topics });
  return readFileSync(path);
}

test('a recording that is cut anywhere, damaged or newer is refused, and loads nothing', async () => {
  const bytes = await recording();
  const laptop = new Project(PAIRS);
  const workspace = laptop.workspace();
  const load = (content: Buffer): Promise<unknown> =>
    loadRecording(workspace, laptop.file('x.rec', content));
  for (let length = 0; length < bytes.length; length++)
    await expect(load(bytes.subarray(0, length))).rejects.toThrow(
      length < 21 ? /is not a file that/ : /is cut short/,
    );
  const flipped = Buffer.from(bytes);
  flipped[bytes.length - 20]! ^= 1;
  await expect(load(flipped)).rejects.toThrow(/is damaged between bytes/);
  await expect(load(Buffer.concat([bytes, bytes]))).rejects.toThrow(/is damaged at byte/);
  await expect(load(Buffer.from(bytes).fill('2', 19, 20))).rejects.toThrow(/newer Lakeweir/);
  expect(await rowsOf(readTopic(workspace, 'tuples.m'))).toEqual([]);

  await load(bytes);
  expect(await rowsOf(readTopic(workspace, 'tuples.m'))).toMatchObject([
    { a: 1, b: 2, _id: 'm-0-0' },
  ]);
}, 30_000);

test('only the named topics are recorded, and writes bring their snapshots', async () => {
  const laptop = new Project(PAIRS);
  const file = laptop.file('x.rec', await recording(['writes.t']));
  expect((await loadRecording(laptop.workspace(), file)).topics).toEqual([
    'snapshots.t',
    'writes.t',
  ]);
});

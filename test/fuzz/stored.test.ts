import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { loadRecording } from '../../src/app/load-recording.js';
import { recordLog } from '../../src/app/record-log.js';
import { Correlator, SILENT } from '../../src/correlator/correlator.js';
import { restore } from '../../src/correlator/restore.js';
import { readState } from '../../src/log/kafka/state-topic.js';
import { Outbox, spanOf } from '../../src/log/outbox.js';
import { readRecording } from '../../src/log/recording-file.js';
import { savedCursor } from '../../src/relay/relay.js';
import { Driver, rulesWith } from '../correlator/driver.js';
import { drain, PAIRS, produce } from '../monitor/scenario.js';
import { Project } from '../support/project.js';
import { fuzz, mutated, PATIENT } from './mutations.js';

test("a damaged monitor's state is refused, or is one that was committed", PATIENT, () => {
  const rules = rulesWith({ deleteOnGet: false });
  const driver = new Driver(rules);
  const committed: Buffer[] = [Buffer.alloc(0)];
  for (let n = 0; n < 40; n++) {
    driver.write({ k: `k${n % 7}`, [n % 3 ? 'a' : 'b']: n, ...(n % 4 ? {} : { note: 'x' }) }, n);
    if (n % 9 === 0 && driver.commit()) committed.push(driver.state);
  }
  return fuzz(4000, (chance) => {
    const state = mutated(driver.state, chance);
    restore([new Correlator(rules, SILENT)], state);
    expect(committed).toContainEqual(state);
  });
});

test('a state with no monitors and more bytes is refused', () => {
  expect(() => restore([], Buffer.from('\x02\x04[]\x00'))).toThrow(/is damaged/);
});

test('a damaged head in a state topic is read or refused', PATIENT, () => {
  const topic = { name: 's', partitions: 1, maxRecordBytes: 1000, appendTimes: false };
  const head = Buffer.from('{"version":1,"offset":120,"pages":1}');
  return fuzz(3000, async (chance) => {
    const outbox = new Outbox();
    outbox.lane(topic, 0).add(spanOf(Buffer.from('0')), spanOf(Buffer.from('page')));
    outbox.lane(topic, 0).add(spanOf(Buffer.from('head')), spanOf(mutated(head, chance)));
    const segments = [
      { records: outbox.take()[0]!.records, baseOffset: 0, timeMs: 0, appendTime: true },
    ];
    const poll = async () => ({ segments, offset: 0, nextOffset: 2, caughtUp: true });
    const { offset, state } = await readState({ poll, close: () => {} }, 's', 2);
    expect(Number.isSafeInteger(offset) && offset! >= 0).toBe(true);
    expect(['page', '']).toContain(String(state));
  });
});

test("a relay's damaged cursor is named", async () => {
  const topics = await new Project(PAIRS).workspace().topics();
  const { task } = await topics.log.claim({ name: topics.qualified('relay.j'), partitions: 1 }, 0);
  const state = { bytes: Buffer.from('{"version":1}'), replaces: true };
  await task.commit({ parcels: [], state, offset: 0 });
  await expect(savedCursor(topics, 'j')).rejects.toThrow(/relay.j is damaged/);
});

async function recording(project: Project): Promise<Buffer> {
  const workspace = project.workspace();
  await produce(workspace, 'writes.t', [
    { value: { k: 'p', a: 1, b: 2 } },
    { value: { k: 'q', a: 1 } },
  ]);
  await drain(workspace);
  const path = join(project.folder, 'all.rec');
  await recordLog(workspace, path, {});
  return readFileSync(path);
}

test('a damaged recording is refused, or gives frames that were recorded', PATIENT, async () => {
  const project = new Project(PAIRS);
  const bytes = await recording(project);
  const framesOf = (content: Buffer): unknown[] => [
    ...readRecording(project.file('x.rec', content)),
  ];
  const frames = framesOf(bytes);
  await fuzz(300, (chance) => expect(framesOf(mutated(bytes, chance))).toEqual(frames));
});

test(
  'a recording with a damaged frame under a good checksum is loaded or refused',
  PATIENT,
  async () => {
    const project = new Project(PAIRS);
    const bytes = await recording(project);
    const path = join(project.folder, 'x.rec');
    const firstLine = bytes.subarray(0, bytes.indexOf('\n') + 1);
    const frames: Buffer[] = [];
    for (let at = firstLine.length; at < bytes.length - 4; at += 4 + bytes.readUInt32BE(at))
      frames.push(gunzipSync(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at))));
    const framed = (plain: Buffer): Buffer => {
      const frame = Buffer.concat([Buffer.alloc(4), gzipSync(plain)]);
      frame.writeUInt32BE(frame.length - 4);
      return frame;
    };
    let laptop = new Project(PAIRS).workspace();
    await fuzz(150, async (chance) => {
      const at = chance.below(frames.length);
      const changed = frames.with(at, mutated(frames[at]!, chance));
      writeFileSync(path, Buffer.concat([firstLine, ...changed.map(framed), Buffer.alloc(4)]));
      await loadRecording(laptop, path);
      await laptop.close();
      laptop = new Project(PAIRS).workspace();
    });
  },
);

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PAIRS } from '../monitor/scenario.js';
import {
  CLI,
  KAFKA_JSON,
  Project,
  parseLines,
  scratchFolder,
  toLines,
} from '../support/project.js';

test('the steps that init prints work, and init never overwrites', async () => {
  const project = new Project();
  const steps = (await project.ok(['init'])).split('\n').filter((line) => line.startsWith('  '));
  await project.ok(['validate']);
  let printed = '';
  for (const step of steps) {
    const [, input, args] = /^ {2}(?:echo '(.*)' \| )?lakeweir (.*)$/.exec(step)!;
    printed = await project.ok(args!.split(' '), input);
  }
  expect(printed).toBe(
    'device  temperature  pressure  operator  _id\np1             71.5       2.4            press_ready-0-1\n',
  );

  project.file('lakeweir.yaml', 'name: mine');
  expect((await project.run(['init'])).code).toBe(1);
  expect(readFileSync(join(project.folder, 'lakeweir.yaml'), 'utf8')).toBe('name: mine');
});

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)(
  'a write that %s ends leaves no copy of its input',
  async (signal) => {
    const TMPDIR = scratchFolder();
    const write = spawn(process.execPath, [CLI, 'write', 't'], {
      cwd: new Project(PAIRS).folder,
      env: { ...process.env, TMPDIR },
    });
    onTestFinished(() => void write.kill('SIGKILL'));
    write.stdin.write('{"private": 1}\n');
    const left = (): unknown[] => readdirSync(TMPDIR, { recursive: true });
    await expect.poll(left, { timeout: 20_000 }).toHaveLength(2);
    write.kill(signal);
    expect(await once(write, 'exit')).toEqual([null, signal]);
    expect(left()).toEqual([]);
  },
);

test.each([
  [['--help'], 0, ''],
  [['frobnicate'], 2, 'unknown command'],
  [['write'], 2, 'missing required argument'],
  [['write', 'tt'], 2, 'no table "tt". Did you mean t?'],
  [['read', 'tuple.m'], 2, 'Did you mean tuples.m?'],
  [['pending', 'n'], 2, 'Did you mean m?'],
  [['write', 't', 'absent.jsonl'], 1, 'absent.jsonl'],
  [['validate', '--topology', 'absent.yaml'], 1, 'There is no topology at absent.yaml'],
])('%j exits %i', async (args, code, message) => {
  const outcome = await new Project(PAIRS).run(args);
  expect(outcome).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(outcome.stderr).not.toMatch(/^ +at /m);
});

test('--version prints the version', async () => {
  expect(await new Project().ok(['--version'])).toMatch(/^\d+\.\d+\.\d+\n$/);
});

describe('write', () => {
  test.each([
    ['a wrong type', '{"k":"x","a":1.5}', 'line 3, column a: "1.5" is not an int.'],
    ['broken JSON', '{"k":', 'line 3, not a JSON object'],
    ['no key', '{"a":1}', 'line 3, column k is missing.'],
    [
      'a record over 1 MiB',
      `{"k":"x","note":"${'n'.repeat(2 ** 20)}"}`,
      'line 3, the write is over the limit of 1 MiB.',
    ],
  ])('names the line with %s, and publishes nothing', async (_, line, message) => {
    const project = new Project(PAIRS);
    project.file('in.jsonl', `{"k":"x","a":1}\r\n\r\n${line}\r\n{"k":"x","b":2}`);
    expect(await project.run(['write', 't', 'in.jsonl'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`in.jsonl ${message}`),
    });
    expect(await project.json('read', 'writes.t')).toEqual([]);
  });

  test.each<[string, string | Buffer]>([
    ['CSV', 'k,a,note\nx,1,\ny,,"two, three"\n'],
    ["a spreadsheet's CSV", '\ufeffK;A;Note\r\nx;1;\r\n;;\r\ny;;two, three\r\n'],
    ['a JSON array', '\ufeff[\n {"k": "x",\n  "a": 1},\n {"k": "y", "note": "two, three"}\n]\n'],
    [
      'UTF-16 JSON Lines',
      Buffer.from('\ufeff{"k":"x","a":1}\r\n{"k":"y","note":"two, three"}', 'utf16le'),
    ],
  ])('reads %s from standard input', async (_, input) => {
    const project = new Project(PAIRS);
    await project.ok(['write', 't'], input);
    expect(await project.json('read', 'writes.t')).toEqual([
      { k: 'x', a: 1 },
      { k: 'y', note: 'two, three' },
    ]);
  });

  test.each([
    ['line 3, column a', 'k,a\nx,1\ny,2.6\n'],
    ['object 1, column a', '{\n"k": "x",\n"a": 2.6\n}'],
    ['object 2, column k', '[{"k":"x","a":1},{"a":2}]'],
    ['not one whole JSON array', '[{"k":"x","a":1},'],
  ])('says %j of other forms, and publishes nothing', async (message, input) => {
    const project = new Project(PAIRS);
    expect(await project.run(['write', 't'], input)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    expect(await project.json('read', 'writes.t')).toEqual([]);
  });

  test('keeps the order of an input too large to hold in memory', async () => {
    const project = new Project(PAIRS);
    const writes = Array.from({ length: 100 }, (_, a) => ({
      k: 'x',
      a,
      note: `${a}`.repeat(250_000),
    }));
    await project.ok(['write', 't'], toLines(writes));
    expect((await project.ok(['read', 'writes.t', '--json'])) === toLines(writes)).toBe(true);
  });
});

test('a table shows every digit, and no control character', async () => {
  const project = new Project({ tables: { t: { columns: { n: 'long', s: 'string' } } } });
  await project.ok(['write', 't'], '{"n":9007199254740993}\n{"s":"\\u001b[2J\\n"}');
  expect(await project.ok(['read', 'writes.t'])).toBe(
    '               n  s\n9007199254740993\n                  \\x1b[2J\\n\n',
  );
});

test('read --follow prints records as they come, until it is interrupted', async () => {
  const project = new Project(PAIRS);
  const reader = project.start(['read', 'writes.t', '--follow', '--json']);
  await Promise.all([
    once(reader.process.stdout!, 'data'),
    project.ok(['write', 't'], '{"k":"x","a":1}'),
  ]);
  reader.process.kill('SIGINT');
  const { code, stdout } = await reader.outcome;
  expect([code, parseLines(stdout)]).toEqual([0, [{ k: 'x', a: 1 }]]);
});

describe('a server that is away is named, and the command ends', () => {
  /** A port on which nothing listens, or on which something listens and never answers. */
  async function deadAddress(isSilent: boolean): Promise<string> {
    const server = createServer((socket) => socket.on('error', () => {}).resume()).listen(
      0,
      '127.0.0.1',
    );
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    if (isSilent) onTestFinished(() => void server.close());
    else server.close();
    return `127.0.0.1:${port}`;
  }

  test.each([
    [['run'], false],
    [['write', 't'], true],
  ])('the broker, by %j', async (args, isSilent) => {
    const broker = await deadAddress(isSilent);
    const outcome = await new Project({ kafka: { brokers: [broker] }, ...PAIRS }).run(
      args,
      '{"k":"x"}',
    );
    expect(outcome).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Can't reach Kafka at ${broker}`),
    });
  });

  test.skipIf(KAFKA_JSON.missing)('the registry, without its password', async () => {
    const address = await deadAddress(false);
    const { kafka } = KAFKA_JSON.settings as { kafka: object };
    const project = new Project({
      kafka: { ...kafka, schemaRegistry: `http://user:hunter2@${address}` },
      partitions: 1,
      ...PAIRS,
    });
    const { code, stderr } = await project.run(['run']);
    expect([
      code,
      stderr.includes(`schema registry at http://${address}`),
      stderr.includes('hunter2'),
    ]).toEqual([1, true, false]);
  });
});

test('write keeps each value of a CSV file, in the usual spellings and beyond them', async () => {
  const columns = { n: 'long', x: 'double', price: 'decimal(20,2)', day: 'date', at: 'timestamp' };
  const project = new Project({ partitions: 1, tables: { t: { columns } } });
  const rows = [
    'n,x,price,day,at',
    '-7,71.50,-12.5,2024-02-29,2026-03-04T08:00:00.250Z',
    '9007199254740993,1e-7,123456789012345678.91,0001-01-01,9999-12-31 23:59:59.000001+01:00',
  ];
  await project.ok(['write', 't'], rows.join('\n'));
  expect((await project.ok(['read', 'writes.t', '--json'])).split('\n')).toEqual([
    '{"n":-7,"x":71.5,"price":"-12.50","day":"2024-02-29","at":"2026-03-04T08:00:00.250Z"}',
    '{"n":9007199254740993,"x":1e-7,"price":"123456789012345678.91","day":"0001-01-01","at":"9999-12-31T22:59:59.000001Z"}',
    '',
  ]);
});

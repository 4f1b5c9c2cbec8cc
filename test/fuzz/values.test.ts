import { readFileSync } from 'node:fs';
import avsc from 'avsc';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { cellText, parseCell } from '../../src/columns/cell.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { writerFields } from '../../src/events/avro-schema.js';
import { AvroPicker, pickJson, Wanted } from '../../src/events/field-picker.js';
import { dateInName } from '../../src/land/file-names.js';
import { parseBound } from '../../src/monitor/replay/bound.js';
import { TimeZone } from '../../src/time/time-zone.js';
import { parseTopology } from '../../src/topology/load-topology.js';
import type { Chance } from '../support/chance.js';
import { fuzz, mutated, PATIENT } from './mutations.js';

const zone = new TimeZone('Europe/Berlin');
const mutatedText = (texts: readonly string[], chance: Chance): string =>
  mutated(Buffer.from(chance.pick(texts)), chance).toString();

const PATHS = ['id', 'inner.tags.1', 'inner.counts.x', 'inner.mood', 'inner.next.mood', 'last'];
const INNER = {
  tags: ['a', 'b'],
  counts: { x: 5, y: -70_000 },
  mood: 'up',
  next: null,
  gaps: [null],
};
const NESTED = { id: 'p1', inner: { ...INNER, next: { ...INNER, mood: 'down' } }, last: true };

/** What `pick` finds at each path, and what lies there in the value that another reader gave. */
function compare(pick: (wanted: Wanted) => void, read: () => unknown): void {
  const found: Record<string, string> = {};
  const wanted = new Wanted();
  for (const path of PATHS) {
    wanted.at(path.split('.')).takers.push({
      text(_, text) {
        found[path] = text;
      },
    });
  }
  pick(wanted);
  const value = read();
  for (const path of value === undefined ? [] : PATHS) {
    const there = path.split('.').reduce((at, name) => Object(at)[name], value);
    if (typeof there === 'number') expect(Number(found[path])).toBe(there);
    else if (typeof there !== 'object' && there !== undefined)
      expect(found[path]).toBe(String(there));
  }
}

/** The pickers don't look inside what they pass over, so they take some input that others refuse. */
const unlessRefused = (read: () => unknown) => (): unknown => {
  try {
    return read();
  } catch {
    return undefined;
  }
};

test('the Avro picker finds what avsc finds, or refuses', PATIENT, () => {
  const inner = {
    type: 'record',
    name: 'Inner',
    fields: [
      { name: 'tags', type: { type: 'array', items: 'string' } },
      { name: 'counts', type: { type: 'map', values: 'long' } },
      { name: 'mood', type: { type: 'enum', name: 'Mood', symbols: ['up', 'down'] } },
      { name: 'next', type: ['null', 'Inner'] },
      { name: 'gaps', type: { type: 'array', items: 'null' } },
    ],
  };
  const fields = [
    { name: 'id', type: 'string' },
    { name: 'inner', type: inner },
    { name: 'last', type: 'boolean' },
  ];
  const schema = { type: 'record', name: 'Outer', fields } as avsc.Schema;
  const type = avsc.Type.forSchema(schema);
  const written = writerFields([JSON.stringify(schema)]);
  const picker = new AvroPicker();
  return fuzz(2000, (chance) => {
    const bytes = mutated(type.toBuffer(NESTED), chance);
    compare(
      (wanted) => picker.pick(bytes, 0, bytes.length, written, wanted),
      unlessRefused(() => type.fromBuffer(bytes)),
    );
  });
});

test('the JSON picker finds what JSON.parse finds, or refuses', PATIENT, () =>
  fuzz(4000, (chance) => {
    const bytes = mutated(Buffer.from(JSON.stringify(NESTED)), chance);
    compare(
      (wanted) => pickJson(bytes, 0, bytes.length, wanted),
      unlessRefused(() => JSON.parse(bytes.toString())),
    );
  }),
);

test.each([
  ['int', ['2147483647', '-12e2', '0.0']],
  ['long', ['-9223372036854775808', '1e18']],
  ['double', ['1.7976931348623157e308', '-0.5', 'NaN']],
  ['decimal(12,2)', ['-9999999999.99', '1.5e3']],
  ['date', ['2024-02-29', '0001-01-01']],
  ['timestamp', ['2026-03-29T02:30:00', '9999-12-31T23:59:59.999999Z', '0001-01-01 00:00-01:00']],
])('text for a %s is refused, or prints as text for the same cell', PATIENT, (name, texts) => {
  const type = parseColumnType(name)!;
  const cellOf = (text: string): Buffer => {
    const out = new ByteWriter();
    parseCell(type, text, zone, out);
    return out.view();
  };
  return fuzz(2000, (chance) => {
    const cell = cellOf(mutatedText(texts, chance));
    expect(unlessRefused(() => cellOf(cellText(type, cell, 0, cell.length)))()).toEqual(cell);
  });
});

test("a replay's bound is whole numbers, or is refused", PATIENT, () => {
  const writes = { name: 'w', partitions: 4, maxRecordBytes: 1, appendTimes: true };
  return fuzz(2000, (chance) => {
    const text = mutatedText(['0:120,3:75', '15m', '2026-03-04', '2026-03-04T08:00Z'], chance);
    const bound = parseBound(text, writes, { option: '--from', zone, nowMs: 1e12 });
    if (bound.kind === 'time') expect(Number.isInteger(bound.timeMs)).toBe(true);
    if (bound.kind === 'offsets')
      expect([...bound.offsets].flat().every(Number.isSafeInteger)).toBe(true);
  });
});

test("the date in a file's name is a real one", PATIENT, () =>
  fuzz(2000, (chance) => {
    const names = ['o_2026-03-04.csv', '20240229T10.csv', 'o 13.03.2026_10_30.xlsx'];
    const date = dateInName(mutatedText(names, chance));
    if (date) expect(new Date(date).toISOString()).toContain(date);
  }),
);

test('a damaged topology loads or is refused', PATIENT, () => {
  const texts = ['seattle', 'compose'].map((name) =>
    readFileSync(new URL(`../../topology/${name}/lakeweir.yaml`, import.meta.url), 'utf8'),
  );
  const everyVariable = new Proxy({}, { get: () => 'sqlite:x' });
  return fuzz(400, (chance) => parseTopology(mutatedText(texts, chance), 'x.yaml', everyVariable));
});

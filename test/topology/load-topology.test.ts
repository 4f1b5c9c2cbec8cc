import { expect, test } from 'vitest';
import { parseTopology } from '../../src/topology/load-topology.js';

const VALID = `name: plant
tables:
  press:
    key: [device]
    columns: {device: string, temperature: double, pressure: double}
monitors:
  ready:
    table: press
    watch: [temperature, pressure]
`;

const parse = (text: string, environment = {}) => parseTopology(text, 'plant.yaml', environment);
const variable = (name: string): string => `\${${name}}`;

test('fills in the defaults', () => {
  const topology = parse(VALID);
  expect(topology).toMatchObject({ partitions: 1, commitInterval: 100, timezone: { name: 'UTC' } });
  expect(topology.tables.get('press')).toMatchObject({ maxPending: 1_000_000, maxQueue: 10_000 });
  expect(topology.monitors.get('ready')).toMatchObject({ deleteOnGet: true, onRepeat: 'queue' });
  expect(parse(`${VALID}kafka: {brokers: [localhost:9092]}`).partitions).toBe(6);
});

test.each([
  ['watch:', 'wacth:', 'line 9, monitors.ready.wacth: Unknown key "wacth". Did you mean watch?'],
  ['monitors:', 'monitor:', 'line 6, monitor: Unknown key "monitor". Did you mean monitors?'],
  [
    'table: press',
    'table: pres',
    'line 8, monitors.ready.table: There is no table "pres". Did you mean press?',
  ],
  [
    '[temperature,',
    '[temprature,',
    'line 9, monitors.ready.watch.0: There is no column "temprature". Did you mean temperature?',
  ],
  ['[device]', '[device, device]', 'line 4, tables.press.key.1: device is listed twice.'],
  ['[device]', 'device', 'line 4, tables.press.key: It must be a list'],
  [
    'pressure: double',
    'pressure: doubel',
    'line 5, tables.press.columns.pressure: Unknown type "doubel". Did you mean double?',
  ],
  ['pressure: double', 'pressure: decimal(12,2)', 'YAML splits decimal(12,2) at its comma'],
  ['pressure: double', 'pressure: {type: decimal(12,2)}', 'YAML splits decimal(12,2) at its comma'],
  ['pressure: double', 'pressure: "decimal(40,2)"', 'at most 38 digits'],
  ['pressure: double', 'pressure: double, Pressure: int', 'differs from pressure only in case'],
  ['pressure: double', 'pressure: double, _id: int', '"_id" is not a valid name'],
  [
    'pressure: double',
    'pressure: {type: double, round: 1s}',
    'Only a timestamp in the key can be rounded.',
  ],
  ['    key:', '    lifetime: 5\n    key:', 'line 4, tables.press.lifetime: A duration has a unit'],
  [
    '    key:',
    '    sources: [{topic: t, map: {pressure: p}}]\n    key:',
    'The key column device is not mapped.',
  ],
  [
    '    watch:',
    '    onRepeat: newest\n    watch:',
    'line 9, monitors.ready.onRepeat: It must be queue or replace.',
  ],
  ['    table: press\n', '', 'line 7, monitors.ready.table: It is missing.'],
  ['name: plant', 'name: plant\ntimezone: Berlin', 'line 2, timezone: Unknown time zone "Berlin"'],
  ['name: plant', 'name: plant\nname: other', 'line 2, Map keys must be unique'],
  ['name: plant', `name: ${variable('NAME')}`, 'line 1, The environment variable NAME is not set.'],
  [
    'name: plant',
    `name: plant\nkafka: {brokers: [${variable('B')}]}`,
    `put ${variable('NAME')} in quotes`,
  ],
  [VALID, '', 'line 1, the topology: It must be a mapping'],
])('%j changed to %j is an error with its line', (from, to, message) => {
  expect(() => parse(VALID.replace(from, () => to))).toThrow(message);
});

test('a variable is a value, never YAML', () => {
  const text = `${VALID}    comment: ${variable('NOTE')}\nkafka:\n  brokers: ${variable('BROKERS:-a:1,b:2')}`;
  const topology = parse(text, { NOTE: 'x\nname: {other}' });
  expect(topology.monitors.get('ready')!.comment).toBe('x\nname: {other}');
  expect(topology.kafka!.brokers).toEqual(['a:1', 'b:2']);
});

test('names that JavaScript objects have are ordinary names', () => {
  const topology = parse(VALID.replaceAll('press', 'constructor').replace('ready', 'toString'));
  expect(topology.monitors.get('toString')!.table).toBe('constructor');
});

test.each(['*', '!', '!a!', '|', '>'])(
  'a password that starts with %s is refused, and not shown',
  (sign) => {
    const sasl = `  sasl:\n    mechanism: plain\n    username: u\n    password: ${sign}Hunter2\n`;
    const parseIt = () => parse(`name: plant\nkafka:\n  brokers: [localhost:9092]\n${sasl}`);
    expect(parseIt).toThrow(/^plant.yaml line 7, (?!.*Hunter2).* in quotes\.$/s);
  },
);

import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { s3Options } from '../../src/app/s3-options.js';
import { parseTopology } from '../../src/topology/load-topology.js';
import type { Topology } from '../../src/topology/topology-schema.js';

const SECRET = 'sw0rd: "fish" #1';
const parse = (yaml: string): Topology =>
  parseTopology(`name: plant\n${yaml}`, 'lakeweir.yaml', { SECRET });
const FROM_ENVIRONMENT = '"$\u007bSECRET}"';
const LOGIN = `sasl: {mechanism: plain, username: u, password: ${FROM_ENVIRONMENT}}`;

test.each([
  ['', false],
  ['tls: true', true],
  [LOGIN, true],
  [`${LOGIN}, tls: false`, false],
])('TLS with {%s} is %s', (settings, hasTls) => {
  expect(parse(`kafka: {brokers: 'b:1', ${settings}}`).kafka!.tls !== undefined).toBe(hasTls);
});

test('a topology prints without its secrets', () => {
  const topology = parse(`
kafka:
  brokers: b:1
  ${LOGIN}
  tls: {cert: c, key: ${FROM_ENVIRONMENT}, passphrase: ${FROM_ENVIRONMENT}}
  schemaRegistry: https://user:sw0rd@registry.example
lake: {url: s3://lake, accessKeyId: a, secretAccessKey: ${FROM_ENVIRONMENT}}`);
  expect(topology.kafka!.sasl!.password.reveal()).toBe(SECRET);
  expect(
    JSON.stringify(topology) + inspect(topology, { depth: null, showHidden: true }),
  ).not.toContain('sw0rd');
});

test.each([
  ["kafka: {brokers: 'b:1', tls: {cert: c}}", 'needs both cert and key'],
  ["kafka: {brokers: 'b:1', tls: {cs: c}}", 'Did you mean ca?'],
  [
    "kafka: {brokers: 'b:1', sasl: {mechanism: gssapi, username: u, password: sw0rd}}",
    'plain or scram-sha-256',
  ],
  ["kafka: {brokers: 'b:1', replicationFactor: 2, minInSyncReplicas: 3}", 'at least as high'],
  ["kafka: {brokers: 'b:1', schemaRegistry: 'http://user:1/sw0rd@registry.example'}", 'beside url'],
  ["kafka: {brokers: 'b:1', schemaRegistry: 'user:sw0rd'}", 'The registry is a URL'],
  ["kafka: {brokers: 'b:1', schemaRegistry: {url: 'sw0rd', token: t}}", 'The registry is a URL'],
  ["kafka: {brokers: 'b:1', schemaRegistry: {url: 'http://r', tls: {ca: c}}}", 'starts with https'],
  ['lake: /mnt/lake', 's3://bucket'],
  ['lake: s3://key:sw0rd@bucket', 's3://bucket'],
  ['lake: s3://bucket/../other', 's3://bucket'],
])('%s is refused', (yaml, message) => {
  expect(() => parse(yaml)).toThrow(message);
  expect(() => parse(yaml)).not.toThrow('sw0rd');
});

const KEYS = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'key', AWS_SESSION_TOKEN: 'token' };

test.each([
  ['s3://lake', { AWS_REGION: 'eu-west-1' }, 'https://lake.s3.eu-west-1.amazonaws.com', ''],
  [
    's3://my.lake/a/b/',
    { AWS_DEFAULT_REGION: 'eu-west-1' },
    'https://s3.eu-west-1.amazonaws.com/my.lake',
    'a/b/',
  ],
  [
    's3://lake/a',
    { AWS_ENDPOINT_URL: 'http://store.example:9000/' },
    'http://store.example:9000/lake',
    'a/',
  ],
])('the address of %s with %j', (url, environment, bucketUrl, prefix) => {
  expect(s3Options(parse(`lake: ${url}`).lake!, { ...KEYS, ...environment })).toMatchObject({
    bucketUrl,
    prefix,
  });
});

test("the lake's keys come from one place, and nothing is guessed", () => {
  const { lake } = parse(
    "lake: {url: 's3://lake', region: r, accessKeyId: own, secretAccessKey: own}",
  );
  expect(s3Options(lake!, KEYS).accessKeyId.reveal()).toBe('own');
  expect(s3Options(lake!, KEYS).sessionToken).toBeUndefined();
  expect(() => s3Options({ url: 's3://lake', region: 'r' }, {})).toThrow('needs a key');
  expect(() => s3Options({ url: 's3://lake' }, KEYS)).toThrow('Set lake.region');
});

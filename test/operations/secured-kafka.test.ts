import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Secret } from '../../src/diagnostics/secret.js';
import { fetchMetadata } from '../../src/log/kafka/metadata-request.js';
import { Session } from '../../src/log/kafka/session.js';
import { systemClock } from '../../src/time/clock.js';
import { grantingAcls } from '../docs/kafka-walks.js';
import { follow } from '../docs/steps.js';
import { kafkaJars } from '../services/available.js';
import { PASSPHRASE } from '../services/certificates.js';
import { PASSWORD, type SecuredKafka, startSecuredKafka, USER } from '../services/secured-kafka.js';
import { Project, parseLines } from '../support/project.js';
import { Administrator, prefixAcls } from './administrator.js';
import { everyFeature, expectPairing, PAIR_WRITES, PAIRS } from './pairs.js';

describe.skipIf(!kafkaJars)('a broker that enforces logins and ACLs', () => {
  let broker: SecuredKafka;
  let administrator: Administrator;
  beforeAll(async () => {
    broker = await startSecuredKafka();
    administrator = new Administrator(broker.open);
  });
  afterAll(() => broker?.stop());

  const sasl = (mechanism: string, password = PASSWORD): object => ({
    brokers: [broker.saslTls],
    tls: { ca: broker.certificates.ca },
    sasl: { mechanism, username: USER, password },
  });
  const mutualTls = (identity: object): object => ({
    brokers: [broker.mutualTls],
    tls: { ca: broker.certificates.ca, ...identity },
  });
  const text = (path: string): string => readFileSync(path, 'utf8');

  test.each<[string, string, () => object]>([
    ['PLAIN', USER, () => sasl('PLAIN')],
    ['SCRAM-SHA-256', USER, () => sasl('scram-sha-256')],
    ['SCRAM-SHA-512, renewing its login', USER, () => sasl('scram-sha-512')],
    ['PLAIN without TLS', USER, () => ({ ...sasl('plain'), brokers: [broker.sasl], tls: false })],
    ['a certificate in files', 'CN=client', () => mutualTls(broker.certificates.client)],
    [
      'a certificate as text, with a locked key',
      'CN=client',
      () =>
        mutualTls({
          cert: text(broker.certificates.client.cert),
          key: text(broker.certificates.lockedKey),
          passphrase: PASSPHRASE,
        }),
    ],
  ])('works with %s', async (_, user, kafka) => {
    const project = new Project({ ...PAIRS, kafka: kafka() });
    await administrator.grant(user, prefixAcls(project.name));
    await expectPairing(project);
  });

  test.each<[string, () => object, RegExp]>([
    [
      'a wrong PLAIN password',
      () => sasl('plain', `${PASSWORD}x`),
      /refused the plain login of user worker/,
    ],
    [
      'a wrong SCRAM password',
      () => sasl('scram-sha-512', `${PASSWORD}x`),
      /refused the scram-sha-512 login/,
    ],
    [
      'an unknown authority',
      () => ({ ...sasl('plain'), tls: undefined }),
      /not trusted.*kafka\.tls\.ca/,
    ],
    [
      'another authority',
      () => ({ ...sasl('plain'), tls: { ca: broker.certificates.stranger.cert } }),
      /not trusted/,
    ],
    [
      "a name that is not the certificate's",
      () => ({ ...sasl('plain'), brokers: [broker.saslTls.replace(/.*:/, 'localhost:')] }),
      /certificate for another name/,
    ],
    ['no client certificate', () => mutualTls({}), /wants a client certificate/],
    [
      'an untrusted client certificate',
      () => mutualTls(broker.certificates.stranger),
      /wants a client certificate/,
    ],
    [
      'a wrong passphrase',
      () =>
        mutualTls({
          ...broker.certificates.client,
          key: broker.certificates.lockedKey,
          passphrase: PASSWORD,
        }),
      /Can't use kafka\.tls/,
    ],
    [
      'a key that is not PEM',
      () => mutualTls({ ...broker.certificates.client, key: PASSWORD }),
      /kafka\.tls\.key/,
    ],
    ['no TLS', () => ({ brokers: [broker.mutualTls] }), /wants TLS/],
    ['no login', () => ({ brokers: [broker.sasl] }), /wants a login by PLAIN/],
    [
      'a mechanism that is not offered',
      () => ({ ...sasl('scram-sha-256'), brokers: [broker.sasl], tls: false }),
      /does not offer scram-sha-256/,
    ],
    [
      'a login where none is taken',
      () => ({ ...sasl('plain'), brokers: [broker.open], tls: false }),
      /takes no SASL/,
    ],
    [
      'TLS where there is none',
      () => ({ brokers: [broker.open], tls: true }),
      /set kafka\.tls to false/,
    ],
  ])('a worker names %s, and keeps the secret', async (_, kafka, message) => {
    const project = new Project({ ...PAIRS, kafka: kafka() });
    const { code, stderr } = await project.run(['run', '--log-level', 'debug']);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain(PASSWORD);
    expect(code).toBe(1);
  });

  /** As another user, who may only write to the table. */
  async function writeAsProducer(project: Project): Promise<void> {
    const { name } = project;
    await administrator.grant('CN=client', [
      { resource: 'topic', name: `${name}.writes.parts`, operations: 'Write DescribeConfigs' },
      {
        resource: 'transactional-id',
        name: `${name}.publish.`,
        pattern: 'prefixed',
        operations: 'Write',
      },
    ]);
    const topology = stringify({ name, ...PAIRS, kafka: mutualTls(broker.certificates.client) });
    await project.ok(
      ['write', 'parts', '--topology', project.file('producer.yaml', topology)],
      PAIR_WRITES,
    );
  }

  test('a connection that is lost during the login is tried again', async () => {
    let dials = 0;
    const session = new Session({
      brokers: [broker.sasl],
      clientId: 'test',
      clock: systemClock,
      sasl: { mechanism: 'plain', username: USER, password: new Secret(PASSWORD) },
      dial(host, port) {
        const socket = connect(port, host);
        const write = socket.write.bind(socket);
        const hangUp = [() => socket.destroy(new Error('reset')), () => socket.push(null)][dials++];
        socket.write = (bytes: Buffer) =>
          hangUp && bytes.includes(PASSWORD) ? Boolean(hangUp()) : write(bytes);
        return socket;
      },
    });
    const { brokers } = await session
      .ask(({ anyBroker }) => fetchMetadata(anyBroker, []))
      .finally(() => session.close());
    expect([brokers.length, dials]).toEqual([1, 3]);
  });

  /** A project whose topics an administrator made, with each listed ACL but one. */
  async function prepared(
    without?: [resource: string, name: string, operation: string],
  ): Promise<Project> {
    const project = new Project({ ...PAIRS, kafka: { ...sasl('plain'), replicationFactor: 1 } });
    await administrator.createTopics(await project.json('topics'));
    const acls = (await project.json('topics', '--acls')).flatMap((acl) =>
      String(acl.operations)
        .split(' ')
        .map((operations) => ({ ...acl, operations }))
        .filter(
          ({ operations }) =>
            `${acl.resource} ${acl.name} ${operations}` !==
            `${without?.[0]} ${project.name}.${without?.[1]} ${without?.[2]}`,
        ),
    );
    // Each other operation implies Describe, without which a topic is hidden altogether.
    const describing = {
      resource: 'topic',
      name: `${project.name}.`,
      pattern: 'prefixed',
      operations: 'Describe',
    };
    await administrator.grant(USER, without ? [...acls, describing] : acls);
    return project;
  }

  test("the manual's three ACLs are enough", async () => {
    const project = new Project({ ...PAIRS, kafka: sasl('plain') });
    const env = { BROKER: broker.open, TOPOLOGY_NAME: project.name, KAFKA_JARS: kafkaJars };
    await follow(grantingAcls(USER), project.folder, env);
    await expectPairing(project);
  });

  test('the listed topics and ACLs are enough', async () => {
    const project = await prepared();
    const findings = await project.json('doctor');
    expect(findings.filter(({ status }) => status !== 'ok')).toEqual([]);
    await writeAsProducer(project);
    await project.ok(['run', '--drain']);
    expect((await project.run(['read', 'tuples.pairs'])).stderr).toContain(
      `denies Read on topic ${project.name}.tuples.pairs`,
    );
    project.setTopology({ ...PAIRS, kafka: { brokers: [broker.open] } });
    expect(await project.json('read', 'tuples.pairs')).toMatchObject([{ id: 'x', a: 1, b: 2 }]);
  });

  test('the listed topics and ACLs are enough for every feature', async () => {
    const project = new Project();
    const sensors = `${project.name}-sensors`;
    project.setTopology({
      ...everyFeature(sensors),
      kafka: { ...sasl('plain'), replicationFactor: 1 },
    });
    const source = {
      topic: sensors,
      partitions: 2,
      replicationFactor: 1,
      configs: 'cleanup.policy=delete',
    };
    await administrator.createTopics([source, ...(await project.json('topics'))]);
    await administrator.grant(USER, await project.json('topics', '--acls'));
    await administrator.publish(sensors, ['{"id":"z","b":7}', 'not JSON']);
    await writeAsProducer(project);
    const land = join(project.folder, '.lakeweir/lake/SDL/Land/stock');
    mkdirSync(land, { recursive: true });
    writeFileSync(join(land, 'stock.csv'), 'sku,qty\nz,3\n');

    const { code, stderr } = await project.run(['run', '--drain', '--log-level', 'warn']);
    expect([code, stderr]).toEqual([0, '']);
    expect(await project.json('query', 'SELECT id FROM paired ORDER BY id')).toEqual([
      { id: 'x' },
      { id: 'z' },
    ]);
    expect(await project.json('view', 'stock_local')).toMatchObject([{ sku: 'z', qty: 3 }]);
    expect(
      await project.run(['clear', 'stock_local', '--after', '2000-01-01T00:00:00Z', '--yes']),
    ).toMatchObject({
      code: 0,
      stderr: expect.not.stringMatching(/denies/),
    });
    expect((await project.json('doctor')).filter(({ status }) => status !== 'ok')).toMatchObject([
      { check: 'local table', detail: expect.stringContaining('paused') },
    ]);
  });

  test.each<[string, string, string]>([
    ['topic', 'writes.parts', 'Read'],
    ['topic', 'tuples.pairs', 'Write'],
    ['topic', 'state.table.parts', 'DescribeConfigs'],
    ['group', 'table.parts', 'Read'],
    ['transactional-id', 'table.parts.', 'Write'],
  ])('a worker and the doctor name a missing ACL: %s %s %s', async (resource, name, operation) => {
    const project = await prepared([resource, name, operation]);
    const denial = `denies ${operation} on ${resource.replace('-', ' ')} ${project.name}.${name}`;
    const [worker, doctor] = await Promise.all([
      project.run(['run']),
      project.run(['doctor', '--json']),
    ]);
    expect(worker).toMatchObject({ code: 1, stderr: expect.stringContaining(denial) });
    expect(doctor.code).toBe(1);
    expect(parseLines(doctor.stdout).filter(({ status }) => status !== 'ok')).toMatchObject([
      { status: 'problem', detail: expect.stringContaining(denial) },
    ]);
  });

  test('a transaction names the one topic that it may not write', async () => {
    const project = await prepared(['topic', 'tuples.pairs', 'Write']);
    await writeAsProducer(project);
    const { runWorker } = await import('../../src/app/worker.js');
    await expect(
      runWorker(project.workspace(), { stop: new AbortController().signal }),
    ).rejects.toThrow(`denies Write on topic ${project.name}.tuples.pairs.`);
  });

  test('a missing topic that may not be created is named', async () => {
    const project = new Project({ ...PAIRS, kafka: sasl('plain') });
    await administrator.grant(USER, await project.json('topics', '--acls'));
    const missing = /writes\.parts is missing, and Kafka denies Create.*lakeweir topics/;
    expect((await project.run(['write', 'parts'], PAIR_WRITES)).stderr).toMatch(missing);
    expect((await project.run(['doctor'])).stdout).toMatch(missing);
  });
});

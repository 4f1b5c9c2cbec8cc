import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { kafka, registry } from '../services/available.js';
import { type Certificates, makeCertificates } from '../services/certificates.js';
import { LOOPBACK } from '../services/ports.js';
import { Project, scratchFolder } from '../support/project.js';
import { expectPairing, PAIRS } from './pairs.js';

const PASSWORD = 'p@ss/w:rd#ü';
const TOKEN = 'tok3n-tok3n';
const basic = (username: string): string =>
  `Basic ${Buffer.from(`${username}:${PASSWORD}`).toString('base64')}`;

type Settings = (url: string, certificates: Certificates) => unknown;

/** The real registry, behind a gate with a private authority that checks logins as a proxy would. */
async function projectBehindGate(
  settings: Settings,
  { wantsCertificate = false } = {},
): Promise<Project> {
  const certificates = await makeCertificates(scratchFolder());
  const [ca, cert, key] = [certificates.ca, certificates.server.cert, certificates.server.key].map(
    (path) => readFileSync(path),
  );
  const { origin, pathname } = new URL(registry!);
  const gate = createServer({ ca, cert, key, requestCert: wantsCertificate }, (asked, answer) => {
    const { authorization = '', ...headers } = asked.headers;
    if (![basic('writer'), `Bearer ${TOKEN}`].includes(authorization)) {
      answer
        .writeHead(authorization === basic('guest') ? 403 : 401)
        .end(`Not for ${authorization}`);
      return;
    }
    const passed = request(origin + asked.url, { method: asked.method, headers }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode!, reply.headers)),
    );
    asked.pipe(passed);
  }).listen(0, LOOPBACK);
  await once(gate, 'listening');
  onTestFinished(() => void gate.close());
  const url = `https://${LOOPBACK}:${(gate.address() as AddressInfo).port}${pathname}`;
  return new Project({
    ...PAIRS,
    kafka: { brokers: kafka, schemaRegistry: settings(url, certificates) },
  });
}

describe.skipIf(!kafka || !registry)('a registry behind TLS and a login', () => {
  test.each<[string, Settings]>([
    ['a password', (url, { ca }) => ({ url, username: 'writer', password: PASSWORD, tls: { ca } })],
    [
      'a password in its URL',
      (url, { ca }) => ({
        url: url.replace('//', `//writer:${encodeURIComponent(PASSWORD)}@`),
        tls: { ca },
      }),
    ],
    [
      'a token and a certificate',
      (url, { ca, client }) => ({ url, token: TOKEN, tls: { ca, ...client } }),
    ],
  ])('works with %s', async (name, settings) => {
    const project = await projectBehindGate(settings, {
      wantsCertificate: name.includes('certificate'),
    });
    await expectPairing(project);
    expect(await project.json('doctor')).toContainEqual(
      expect.objectContaining({ check: 'registry', status: 'ok' }),
    );
  });

  test.each<[string, Settings, RegExp]>([
    [
      'a wrong login',
      (url, { ca }) => ({ url, username: 'other', password: PASSWORD, tls: { ca } }),
      /refused the login/,
    ],
    ['no login', (url, { ca }) => ({ url, tls: { ca } }), /wants a login/],
    [
      'a missing right',
      (url, { ca }) => ({ url, username: 'guest', password: PASSWORD, tls: { ca } }),
      /does not let this user (write subject \S+-value|list subjects)/,
    ],
    [
      'an unknown authority',
      (url) => ({ url, token: TOKEN }),
      /not trusted.*kafka\.schemaRegistry\.tls\.ca/,
    ],
    [
      'no client certificate',
      (url, { ca }) => ({ url, token: TOKEN, tls: { ca } }),
      /wants a client certificate/,
    ],
  ])('a worker and the doctor name %s, and keep the secret', async (name, settings, message) => {
    const project = await projectBehindGate(settings, {
      wantsCertificate: name.includes('certificate'),
    });
    for (const { code, stdout, stderr } of await Promise.all([
      project.run(['run']),
      project.run(['doctor']),
    ])) {
      expect(stdout + stderr).toMatch(message);
      expect(stdout + stderr).not.toMatch(new RegExp(`${PASSWORD}|${TOKEN}|Basic `));
      expect(code).toBe(1);
    }
  });
});

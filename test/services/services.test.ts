import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import pg from 'pg';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { kafka, kcat, postgres, registry } from './available.js';
import { startLocalServer } from './local-server.js';
import { optional } from './optional.js';
import { freshDatabase } from './postgres.js';
import { runTool } from './tool.js';

describe.skipIf(!kafka || !kcat)('Kafka', () => {
  test('answers another client', async () => {
    const metadata = JSON.parse(await runTool(kcat!, ['-b', kafka!.join(','), '-L', '-J']));
    expect(metadata.brokers.length).toBeGreaterThan(0);
  });
});

describe.skipIf(!registry)('the schema registry', () => {
  test("gives one client's schema to another", async () => {
    const writer = new SchemaRegistry({ host: registry! });
    const fields = [{ name: 'text', type: 'string' }];
    const schema = JSON.stringify({ type: 'record', name: 'Note', fields });
    const { id } = await writer.register(
      { type: SchemaType.AVRO, schema },
      { subject: `${randomUUID()}-value` },
    );
    const bytes = await writer.encode(id, { text: 'hello' });
    expect(await new SchemaRegistry({ host: registry! }).decode(bytes)).toEqual({ text: 'hello' });
  });

  test('keeps one version of a schema that several workers register at once', async () => {
    const versions = `${registry}/subjects/${randomUUID()}-value/versions`;
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/vnd.schemaregistry.v1+json' },
      body: JSON.stringify({ schema: '{"type": "record", "name": "Empty", "fields": []}' }),
    };
    await Promise.all([1, 2, 3, 4].map(() => fetch(versions, request)));
    expect(await (await fetch(versions)).json()).toEqual([1]);
  });
});

describe.skipIf(!postgres)('PostgreSQL', () => {
  test('gives each test a database of its own', async () => {
    for (let round = 0; round < 2; round++) {
      const database = await freshDatabase(postgres!);
      onTestFinished(database.drop);
      const client = new pg.Client(database.url);
      await client.connect();
      const result = await client.query('create table only_once ()').finally(() => client.end());
      expect(result.command).toBe('CREATE');
    }
  });
});

describe('a local server', () => {
  test('that is not installed is named', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'lakeweir-guard-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const options = { command: 'no-such-server', args: [], folder, ready: 'up' };
    await expect(startLocalServer(options)).rejects.toThrow('no-such-server is not installed.');
  });

  test('ends, and its folder goes, when its owner is killed', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'lakeweir-guard-'));
    const args = ['-e', 'console.log("up"); setTimeout(() => {}, 60000)'];
    const options = { command: process.execPath, args, folder, ready: 'up' };
    const script = `
      const { startLocalServer } = await import('${new URL('local-server.ts', import.meta.url)}');
      await startLocalServer(${JSON.stringify(options)});
      console.log('started');`;
    const owner = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
    await once(owner.stdout, 'data');
    expect(existsSync(folder)).toBe(true);

    owner.kill('SIGKILL');
    // The folder is removed only after the server has exited.
    await expect.poll(() => existsSync(folder), { timeout: 20_000 }).toBe(false);
  });
});

describe('a missing service', () => {
  const missing = (): Promise<string> => Promise.reject(new Error('java is not installed.'));
  afterEach(() => vi.unstubAllEnvs());

  test('is reported', async () => {
    vi.stubEnv('LAKEWEIR_REQUIRE_SERVICES', undefined);
    const report = vi.fn();
    expect(await optional('Kafka', missing, report)).toBeUndefined();
    expect(report).toHaveBeenCalledWith('Kafka is not available: java is not installed.');
  });

  test('is a failure where services are required', async () => {
    vi.stubEnv('LAKEWEIR_REQUIRE_SERVICES', '1');
    await expect(optional('Kafka', missing, () => {})).rejects.toThrow('Kafka is not available');
  });
});

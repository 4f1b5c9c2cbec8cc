import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { saveFile } from '../../src/app/save-file.js';
import { Project } from '../support/project.js';

test.each([0o600, 0o666])('a file that is replaced keeps its mode (%i)', async (mode) => {
  const path = new Project().file('out', 'old');
  chmodSync(path, mode);
  await saveFile(path, ['new']);
  expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['new', mode]);
});

test('content that fails leaves the old file, and no draft', async () => {
  const project = new Project();
  const path = project.file('out', 'old');
  async function* failing(): AsyncGenerator<Buffer> {
    yield Buffer.from('new');
    throw new Error('cut short');
  }
  await expect(saveFile(path, failing())).rejects.toThrow('cut short');
  expect([readFileSync(path, 'utf8'), readdirSync(project.folder)]).toEqual(['old', ['out']]);
});

test('a missing folder is reported under the name that was given', async () => {
  const path = join(new Project().folder, 'missing', 'out');
  await expect(saveFile(path, ['new'])).rejects.toThrow(`'${path}'`);
});

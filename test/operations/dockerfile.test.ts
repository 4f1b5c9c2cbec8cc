import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { runTool } from '../services/tool.js';
import { scratchFolder } from '../support/project.js';

/** Each keeps its place in the image. */
const copiedIn = (stage: string): string[] =>
  [...stage.matchAll(/^COPY (?!--from)(.*) \S+$/gm)].flatMap(([, files]) => files!.split(' '));

// This is as near as a machine without Docker gets to building the image.
test('the files that the Dockerfile copies reach it, and are enough to build', async () => {
  const dockerfile = readFileSync('Dockerfile', 'utf8');
  const kept = readFileSync('.dockerignore', 'utf8').split('\n');
  expect(copiedIn(dockerfile).filter((file) => !kept.includes(`!${file}`))).toEqual([]);

  const cwd = scratchFolder();
  for (const file of copiedIn(dockerfile.split(/^FROM /m)[1]!))
    cpSync(file, join(cwd, file), { recursive: true });
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
  await runTool(process.execPath, ['scripts/build.js'], { cwd });
  expect(await runTool('dist/cli/main.js', ['--help'], { cwd })).toContain('Usage: lakeweir');
});

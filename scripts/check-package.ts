// Installs the last commit as users do, as a tarball and from a git URL, each into an empty project
// outside the checkout. There the CLI must run, and a strict TypeScript program compile and run.
// The README's `npm link` is tried too, into a prefix of its own.
import assert from 'node:assert/strict';
import { appendFile, cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { withTemporaryFolder } from '../test/services/temporary-folder.js';
import { runTool } from '../test/services/tool.js';

const ROOT = resolve(import.meta.dirname, '..');
const EXAMPLE_OUTPUT =
  'p1: 71.5 C, 2.4 bar, 9007199254740993 strokes at 2026-03-04T08:00:00.000Z\n';
const LAKE = `
entities: {shifts: {columns: {name: string}}}
localTables: {shifts_local: {source: shifts}}
`;
const TSCONFIG = {
  compilerOptions: {
    strict: true,
    noUncheckedIndexedAccess: true,
    exactOptionalPropertyTypes: true,
    skipLibCheck: false,
    module: 'nodenext',
    target: 'es2022',
    types: ['node'],
  },
};

// Arguments narrow it to `tarball` or `git`.
const CHOSEN = process.argv.slice(2);

// What `npm run` exports describes the checkout, and must not reach the new projects.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|LAKEWEIR_)/.test(name),
  ),
);
// The install that npm runs inside a git dependency takes its settings from here too.
env.npm_config_prefer_offline = 'true';
env.PATH = env.PATH?.split(':')
  .filter((folder) => !folder.endsWith('node_modules/.bin'))
  .join(':');

const run = (cwd: string, command: string, ...args: string[]): Promise<string> =>
  runTool(command, args, { cwd, env });

async function versionOf(name: string): Promise<string> {
  return JSON.parse(await readFile(join(ROOT, 'node_modules', name, 'package.json'), 'utf8'))
    .version;
}

/** In a clone, since packing rebuilds dist and must not pick up stray files. */
async function pack(scratch: string, clone: string): Promise<string> {
  await symlink(join(ROOT, 'node_modules'), join(clone, 'node_modules'));
  const printed = await run(clone, 'npm', 'pack', '--silent', '--pack-destination', scratch);
  return join(scratch, printed.trim().split('\n').at(-1)!);
}

async function checkCli(project: string, bin = 'node_modules/.bin'): Promise<void> {
  const folder = join(project, 'starter');
  await mkdir(folder);
  const lakeweir = (...args: string[]): Promise<string> =>
    run(folder, join(project, bin, 'lakeweir'), ...args);
  await lakeweir('init');
  const writes = '{"device": "p1", "temperature": 71.5}\n{"device": "p1", "pressure": 2.4}\n';
  await writeFile(join(folder, 'writes.jsonl'), writes);
  await lakeweir('write', 'press', 'writes.jsonl');
  await lakeweir('run', '--drain');
  assert.match(
    await lakeweir('read', 'tuples.press_ready', '--json'),
    /"temperature":71.5,"pressure":2.4/,
  );
  // The bundle must find the installed DuckDB, and the file of SQLite's thread.
  await appendFile(join(folder, 'lakeweir.yaml'), LAKE);
  await writeFile(join(folder, 'shifts.csv'), 'name\nearly\nlate\n');
  await lakeweir('ingest', 'shifts', 'shifts.csv');
  assert.match(await lakeweir('populate', 'shifts_local'), /2 rows inserted/);
}

async function checkLibrary(project: string, clone: string): Promise<void> {
  await cp(join(clone, 'examples/library'), project, { recursive: true });
  await writeFile(join(project, 'tsconfig.json'), JSON.stringify(TSCONFIG));
  await run(project, 'npx', '--no', 'lakeweir', 'types');
  await run(project, 'npx', '--no', 'tsc');
  assert.equal(await run(project, process.execPath, 'main.js'), EXAMPLE_OUTPUT);
}

await withTemporaryFolder('package', async (scratch) => {
  const clone = join(scratch, 'clone');
  await run(scratch, 'git', 'clone', '--quiet', ROOT, clone);
  const tools = await Promise.all(
    ['typescript', '@types/node'].map(async (name) => `${name}@${await versionOf(name)}`),
  );
  const sources = { tarball: await pack(scratch, clone), git: `git+${pathToFileURL(clone)}` };
  const linked = join(scratch, 'linked');
  await mkdir(join(linked, 'lib'), { recursive: true });
  await runTool('npm', ['link'], { cwd: clone, env: { ...env, npm_config_prefix: linked } });
  await checkCli(linked, 'bin');
  console.log('link: the CLI works');
  for (const name of CHOSEN) assert(name in sources, `There is no check ${name}.`);
  for (const [name, source] of Object.entries(sources)) {
    if (CHOSEN.length > 0 && !CHOSEN.includes(name)) continue;
    const startMs = Date.now();
    const project = join(scratch, name);
    await mkdir(project);
    await writeFile(join(project, 'package.json'), '{"private": true, "type": "module"}');
    await run(project, 'npm', 'install', '--no-audit', source, ...tools);
    await checkCli(project);
    await checkLibrary(project, clone);
    console.log(
      `${name}: the CLI and a strict TypeScript program work (${Math.round((Date.now() - startMs) / 1000)} s)`,
    );
  }
});

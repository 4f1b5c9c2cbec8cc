// Node spends more time on finding and linking a few hundred small files than most commands spend on
// their work. So the sources and the libraries that start with them are joined into fewer files, as
// CommonJS, which Node loads faster. What the sources import lazily stays lazy.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { build } from 'rolldown';

/** They are copied in with what they import. Other dependencies load from where npm put them. */
const BUNDLED = ['@duckdb/node-api', 'commander', 'kafkajs', 'pino', 'rxjs', 'yaml', 'zod'];
/** These libraries' ES modules, whose unused parts can be left out. */
const ALIASES = {
  rxjs: resolve('node_modules/rxjs/dist/esm/index.js'),
  yaml: resolve('node_modules/yaml/browser/index.js'),
};
/** The library, the command, and each file that a worker thread starts from. */
const ENTRY = /^(index|cli\/main|.*\bthread)\.ts$/;
const DIST = '<dist>';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const withSlashes = (path) => path.replaceAll(sep, '/');
const sourcePath = (file) => withSlashes(relative('src', file));

function isExternal(specifier) {
  const [library] = /^(@[^/]+\/)?[^/]*/.exec(specifier);
  return Object.hasOwn(dependencies, library) && !BUNDLED.includes(library);
}

/** A source finds other files from its own place, whichever chunk it ends up in. */
const ownPlaces = {
  name: 'own-places',
  transform: {
    filter: { id: /\.ts$/, code: 'import.meta.url' },
    handler: (code, file) =>
      code.replaceAll('import.meta.url', `new URL('${DIST}/${sourcePath(file)}', $&).href`),
  },
  renderChunk: (code, { fileName }) =>
    code.replaceAll(DIST, posix.relative(posix.dirname(fileName), '.') || '.'),
};

/** Throws for a library without a licence file. */
function licenceOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each)) ?? 'LICENSE';
  return `===== ${name} ${version} =====\n\n${readFileSync(join(folder, file), 'utf8')}\n`;
}

export async function bundle() {
  const entries = readdirSync('src', { recursive: true })
    .map(withSlashes)
    .filter((file) => ENTRY.test(file));
  const { output } = await build({
    input: Object.fromEntries(entries.map((file) => [file.replace(/\.ts$/, ''), `src/${file}`])),
    platform: 'node',
    external: isExternal,
    resolve: { alias: ALIASES },
    plugins: [ownPlaces],
    checks: { ineffectiveDynamicImport: false },
    output: {
      dir: 'dist',
      format: 'cjs',
      strict: true,
      chunkFileNames: 'chunks/[name].js',
      dynamicImportInCjs: false,
      comments: false,
    },
  });
  writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
  const libraries = output
    .flatMap(({ moduleIds }) => moduleIds)
    .flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(withSlashes(file)) ?? []);
  writeFileSync('dist/LICENSES.txt', [...new Set(libraries)].sort().map(licenceOf).join(''));
}

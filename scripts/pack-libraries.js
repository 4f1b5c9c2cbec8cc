import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

/** By library, its licence file. They have some hundred files each, which Node takes 130 ms to load. */
const LIBRARIES = { rxjs: 'LICENSE.txt', yaml: 'LICENSE', zod: 'LICENSE' };
const IMPORT = new RegExp(`^(import .* from )'(${Object.keys(LIBRARIES).join('|')})';$`, 'gm');
/** It hands Observables to users, so they must be of the installed rxjs. */
const KEEPS_ITS_IMPORTS = 'client/group-stream.js';

/** Puts each library into one file in dist/packed, and has the compiled code import that. */
export function packLibraries() {
  const files = readdirSync('dist', { recursive: true }).map((file) => file.replaceAll('\\', '/'));
  for (const file of files.filter((each) => each.endsWith('.js') && each !== KEEPS_ITS_IMPORTS)) {
    const root = file.replace(/[^/]*$/, '').replace(/[^/]+/g, '..') || './';
    const code = readFileSync(`dist/${file}`, 'utf8');
    writeFileSync(`dist/${file}`, code.replace(IMPORT, `$1'${root}packed/$2.js';`));
  }
  for (const [library, licence] of Object.entries(LIBRARIES)) {
    buildSync({
      stdin: { contents: `export * from '${library}';`, resolveDir: '.' },
      outfile: `dist/packed/${library}.js`,
      banner: { js: `/*! ${library}, packed into one file. See ${library}.LICENSE.txt. */` },
      bundle: true,
      // These choose the libraries' ES modules, whose exports have names.
      platform: 'neutral',
      conditions: ['es2015'],
      minifyWhitespace: true,
      lineLimit: 200,
    });
    copyFileSync(`node_modules/${library}/${licence}`, `dist/packed/${library}.LICENSE.txt`);
  }
}

import { execSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { bundle } from './bundle.js';

// A renamed source file must not leave its old output behind.
rmSync('dist', { recursive: true, force: true });
execSync('npx tsc --project tsconfig.build.json', { stdio: 'inherit' });
await bundle();
chmodSync('dist/cli/main.js', 0o755);

const { metafile } = buildSync({
  entryPoints: ['console.tsx', 'console.css', 'index.html', 'icon.svg'].map(
    (file) => `src/console/${file}`,
  ),
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: { js: '/*! Includes Preact, MIT License, Copyright (c) 2015-present Jason Miller */' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  metafile: true,
});
const foreign = Object.keys(metafile.inputs).find(
  (path) => !/^src\/console\/|node_modules\/preact\//.test(path),
);
if (foreign) throw new Error(`The console only talks to the server, but it imports ${foreign}.`);

// Lets `npm start` and `npm test` work in a fresh clone. Plain JavaScript: nothing is installed yet.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const installed = existsSync('node_modules/.package-lock.json');
// Installing also builds. Standard output is left to the command that follows.
execSync(installed ? 'node scripts/build.js' : 'npm ci --include=dev', {
  stdio: ['ignore', process.stderr, process.stderr],
});

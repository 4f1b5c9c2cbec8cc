import { execSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

// A renamed source file must not leave its old output behind.
rmSync('dist', { recursive: true, force: true });
execSync('npx tsc --project tsconfig.build.json', { stdio: 'inherit' });
chmodSync('dist/cli/main.js', 0o755);

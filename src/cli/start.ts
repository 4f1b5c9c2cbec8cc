import { CommanderError } from 'commander';
import { codeOf, isExpected, UsageError } from '../diagnostics/errors.js';
import { createProgram } from './program.js';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;

// `Output` deals with a reader that has gone.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

// A command that waits for what can never come must not pass for a success.
function reportStall(): void {
  console.error('The command ended before its work was done. This is a fault in Lakeweir.');
  process.exitCode = EXIT_FAILED;
}
process.once('beforeExit', reportStall);

createProgram()
  .parseAsync()
  .catch((error) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
    } else {
      console.error(isExpected(error) ? error.message : error);
      process.exitCode = error instanceof UsageError ? EXIT_USAGE : EXIT_FAILED;
    }
  })
  .finally(() => process.off('beforeExit', reportStall));

#!/usr/bin/env node
import { Command, CommanderError, Option } from 'commander';
import { codeOf, LakeweirError, UsageError } from '../diagnostics/errors.js';
import { clientCommands } from './client-commands.js';
import { addDoctorCommand } from './doctor-command.js';
import { addInitCommand } from './init-command.js';
import { landCommands } from './land-commands.js';
import { addPendingCommand } from './pending-command.js';
import { populateCommands } from './populate-commands.js';
import { addReadCommand } from './read-command.js';
import { replayCommands } from './replay-commands.js';
import { addRunCommand } from './run-command.js';
import { addStatusCommand } from './status-command.js';
import { addTopicsCommand } from './topics-command.js';
import { addValidateCommand } from './validate-command.js';
import { addWriteCommand } from './write-command.js';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

const program = new Command('lakeweir')
  .description('Turns data that arrives in pieces into complete records, exactly once.')
  .addOption(
    new Option('--topology <file>', 'the topology')
      .default('lakeweir.yaml')
      .env('LAKEWEIR_TOPOLOGY'),
  )
  .addOption(
    new Option('--data <dir>', 'the data folder').default('.lakeweir').env('LAKEWEIR_DATA'),
  )
  .option('--json', 'print one JSON object a line')
  .addOption(
    new Option('--log-level <level>', 'what to log on standard error')
      .choices(LOG_LEVELS)
      .default('info')
      .env('LAKEWEIR_LOG_LEVEL'),
  )
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

const commands = [
  addInitCommand,
  addValidateCommand,
  addDoctorCommand,
  addTopicsCommand,
  addRunCommand,
  addWriteCommand,
  addReadCommand,
  addPendingCommand,
  addStatusCommand,
  ...replayCommands,
  ...landCommands,
  ...populateCommands,
  ...clientCommands,
];
for (const addCommand of commands) addCommand(program);

// A reader that has seen enough, such as head, is no failure.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
  } else {
    // A failed system call names its own cause. Anything else is a bug, and needs its stack.
    const isExpected =
      error instanceof LakeweirError || (error instanceof Error && 'syscall' in error);
    console.error(isExpected ? error.message : error);
    process.exitCode = error instanceof UsageError ? EXIT_USAGE : EXIT_FAILED;
  }
}

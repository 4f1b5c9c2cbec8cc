import { Command, Option } from 'commander';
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

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

const COMMANDS = [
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

/** Every command and option. docs/cli.md is generated from it. */
export function createProgram(): Command {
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
  for (const addCommand of COMMANDS) addCommand(program);
  return program;
}

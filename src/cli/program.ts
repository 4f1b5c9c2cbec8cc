import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { addClearCommand } from './clear-command.js';
import { addDeadLettersCommand } from './dead-letters-command.js';
import { addDoctorCommand } from './doctor-command.js';
import { addExplainCommand } from './explain-command.js';
import { addExportCommand } from './export-command.js';
import { addInferCommand } from './infer-command.js';
import { addIngestCommand } from './ingest-command.js';
import { addInitCommand } from './init-command.js';
import { addLedgerCommand } from './ledger-command.js';
import { addPendingCommand } from './pending-command.js';
import { addPopulateCommand } from './populate-command.js';
import { addQueryCommand } from './query-command.js';
import { addReadCommand } from './read-command.js';
import { addLoadCommand, addRecordCommand } from './recording-commands.js';
import { addReplayCommand } from './replay-command.js';
import { addRevertCommand } from './revert-command.js';
import { addRunCommand } from './run-command.js';
import { addStatusCommand } from './status-command.js';
import { addTestCommand } from './test-command.js';
import { addTopicsCommand } from './topics-command.js';
import { addTypesCommand } from './types-command.js';
import { addValidateCommand } from './validate-command.js';
import { addViewCommand } from './view-command.js';
import { addWriteCommand } from './write-command.js';

const VERSION: string = createRequire(import.meta.url)('../../package.json').version;
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

const COMMAND_GROUPS = {
  'Setting up and running:': [
    addInitCommand,
    addValidateCommand,
    addTestCommand,
    addTypesCommand,
    addTopicsCommand,
    addDoctorCommand,
    addRunCommand,
    addStatusCommand,
  ],
  'Writes and tuples:': [
    addWriteCommand,
    addReadCommand,
    addPendingCommand,
    addExplainCommand,
    addDeadLettersCommand,
  ],
  'Replay:': [addReplayCommand, addRecordCommand, addLoadCommand],
  'Files:': [
    addIngestCommand,
    addRevertCommand,
    addInferCommand,
    addLedgerCommand,
    addQueryCommand,
    addExportCommand,
  ],
  'Local tables:': [addPopulateCommand, addClearCommand, addViewCommand],
};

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
    .version(VERSION, '--version', 'print the version')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    program.commandsGroup(heading);
    for (const addCommand of commands) addCommand(program);
  }
  return program;
}

import { addExportCommand } from './export-command.js';
import { addInferCommand } from './infer-command.js';
import { addIngestCommand } from './ingest-command.js';
import type { AddCommand } from './invocation.js';
import { addLedgerCommand } from './ledger-command.js';
import { addQueryCommand } from './query-command.js';
import { addRevertCommand } from './revert-command.js';

export const landCommands: readonly AddCommand[] = [
  addIngestCommand,
  addRevertCommand,
  addInferCommand,
  addLedgerCommand,
  addQueryCommand,
  addExportCommand,
];

import { addClearCommand } from './clear-command.js';
import type { AddCommand } from './invocation.js';
import { addPopulateCommand } from './populate-command.js';
import { addViewCommand } from './view-command.js';

export const populateCommands: readonly AddCommand[] = [
  addPopulateCommand,
  addClearCommand,
  addViewCommand,
];

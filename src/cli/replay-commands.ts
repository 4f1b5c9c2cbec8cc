import { addDeadLettersCommand } from './dead-letters-command.js';
import { addExplainCommand } from './explain-command.js';
import type { AddCommand } from './invocation.js';
import { addLoadCommand, addRecordCommand } from './recording-commands.js';
import { addReplayCommand } from './replay-command.js';
import { addTestCommand } from './test-command.js';

export const replayCommands: readonly AddCommand[] = [
  addReplayCommand,
  addExplainCommand,
  addDeadLettersCommand,
  addRecordCommand,
  addLoadCommand,
  addTestCommand,
];

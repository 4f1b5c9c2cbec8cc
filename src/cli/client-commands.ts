import type { AddCommand } from './invocation.js';
import { addTypesCommand } from './types-command.js';

export const clientCommands: readonly AddCommand[] = [addTypesCommand];

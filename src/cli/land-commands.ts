import type { AddCommand } from './invocation.js';

export const landCommands: readonly AddCommand[] = [];

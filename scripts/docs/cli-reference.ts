import type { Command } from 'commander';
import { createProgram } from '../../src/cli/program.js';
import { code, table } from './markdown.js';

/** Help is plain text, in which Markdown would take these for markup. */
const escaped = (help: string): string => help.replace(/[*~<]/g, '\\$&');

const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

function parametersOf(command: Command): string[] {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments
      .filter((argument) => argument.description)
      .map((argument) => [code(argument.name()), escaped(help.argumentDescription(argument))]),
    ...command.options.map((option) => [
      code(option.flags),
      escaped(help.optionDescription(option)),
    ]),
  ];
  return rows.length > 0 ? [table(['Parameter', 'Meaning'], rows)] : [];
}

function sectionsOf(command: Command): string[] {
  const required = command.options.filter((option) => option.mandatory).map(({ flags }) => flags);
  const usage = [nameOf(command), command.usage().replace('[options]', ''), ...required].join(' ');
  return [
    `### ${nameOf(command).replace(/^\S+ /, '')}`,
    `${code(usage.replace(/ +/g, ' ').trim())}: ${escaped(command.description())}.`,
    ...parametersOf(command),
    ...command.commands.flatMap(sectionsOf),
  ];
}

export function cliReference(): string[] {
  const program = createProgram();
  return [
    '## Options of every command',
    ...parametersOf(program),
    '## Commands',
    ...program.commands.flatMap(sectionsOf),
  ];
}

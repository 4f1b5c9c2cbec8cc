import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { PAGES, type Page, transcriptOf } from './pages.js';

const PROGRAM = createProgram();
const SCRIPTS = Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).scripts);
/** In `docker` commands, `lakeweir` may also name the image or the service. */
const CALL = /(?<![^\s(])lakeweir +(?!lakeweir|\.)([^|>;&)]*)/g;

/** The lines of a page's shell blocks, and its inline code, without quoted text and comments. */
function linesOf({ blocks, prose }: Page): string[] {
  const inBlocks = blocks.flatMap((block) => {
    if (block.language === 'console') return transcriptOf(block).map(({ command }) => command);
    return block.language === 'sh' ? block.text.replaceAll('\\\n', '').split('\n') : [];
  });
  // Prose often leaves out the program's name, as in `run --drain`.
  const inline = [...prose.matchAll(/`([^`]+)`/g)].map(([, code]) =>
    PROGRAM.commands.some((command) => code!.startsWith(`${command.name()} --`))
      ? `lakeweir ${code}`
      : code!,
  );
  return [...inBlocks, ...inline].map((line) =>
    line.replace(/"[^"]*"|'[^']*'|<[\w.-]+>/g, 'TEXT').replace(/ #.*/, ''),
  );
}

/** The words that are no command or option of the program. */
function unknownWords(
  words: readonly string[],
  commands: readonly Command[] = [PROGRAM],
): string[] {
  const [word, ...rest] = words;
  if (word === undefined || word === '--help') return [];
  const { commands: inner } = commands.at(-1)!;
  const named = inner.find((command) => command.name() === word);
  if (named) return unknownWords(rest, [...commands, named]);
  if (!word.startsWith('-'))
    return inner.length > 0 && word !== '[command]' ? [word] : unknownWords(rest, commands);
  const option = commands
    .flatMap(({ options }) => options)
    .find(({ long, short }) => word === long || word === short);
  return option ? unknownWords(rest.slice(Number(option.required)), commands) : [word];
}

const faultsOf = (page: Page): string[] =>
  linesOf(page).flatMap((line) =>
    [
      ...[...line.matchAll(CALL)].flatMap(([, call]) => unknownWords(call!.match(/\S+/g) ?? [])),
      ...[...line.matchAll(/npm run (?:-\S+ )*(\S+)/g)]
        .map(([, script]) => script!)
        .filter((script) => !SCRIPTS.includes(script)),
    ].map((word) => `${word} in ${line}`),
  );

test.each(PAGES)('$path names only real commands, options and npm scripts', (page) => {
  expect(faultsOf(page)).toEqual([]);
});

test.each([
  ['lakeweir --data here replay ready --from 1h | head -n 1', []],
  ['lakeweir dead-letters resubmit --all', []],
  ['lakeweir replai ready', ['replai']],
  ['echo 1 | npx lakeweir write press --drain', ['--drain']],
  ['lakeweir dead-letters resend', ['resend']],
  ['run --dry-run', ['--dry-run']],
  ['npm run benchmark', ['benchmark']],
])('in %s, the check finds %j', (line, words) => {
  const faults = faultsOf({ path: '', blocks: [], prose: `\`${line}\`` });
  expect(faults.map((fault) => fault.split(' ')[0])).toEqual(words);
});

import { expect } from 'vitest';
import { type CodeBlock, PAGES, transcriptOf } from './pages.js';
import { type Environment, runInShell } from './shell.js';

/** A command with no `printed` only has to succeed. */
export interface Step {
  readonly command: string;
  /** `…` matches anything within a line. */
  readonly printed?: string;
  /** The manual's block that it runs. */
  readonly block?: CodeBlock;
}

/** What a reader does in one shell, from an empty folder. */
export interface Walk {
  readonly name: string;
  readonly steps: readonly Step[];
}

export const blocksOf = (path: string): readonly CodeBlock[] =>
  PAGES.find((page) => page.path === path)!.blocks;

export function blockWith(path: string, text: string): CodeBlock {
  const [block, ...others] = blocksOf(path).filter((each) => each.text.includes(text));
  if (block && others.length === 0) return block;
  throw new Error(`${path} must have exactly one block with "${text}".`);
}

export const saving = (file: string, text: string): Step => ({
  command: `cat >> ${file} <<'END'\n${text}END`,
});

/** A shell block. Each of `changes` replaces a text, such as an address that the tests can't use. */
export function running(block: CodeBlock, changes: Readonly<Record<string, string>> = {}): Step {
  const command = Object.entries(changes).reduce(
    (text, [shown, used]) => text.replaceAll(shown, () => used),
    block.text,
  );
  return { command, block };
}

/** Saves a page's files, and runs its blocks of these languages. */
export const stepsOf = (path: string, languages = ['console', 'sh']): Step[] =>
  blocksOf(path).flatMap((block) => {
    if (block.file) return saving(block.file, block.text);
    if (!languages.includes(block.language)) return [];
    if (block.language !== 'console') return running(block);
    return transcriptOf(block).map((step) => ({ ...step, block }));
  });

/** Gives a step's folder the package, as an install would, and the libraries that examples import. */
export const INSTALLED: Step = {
  command: `mkdir -p node_modules/.bin; echo '{"type": "module"}' > package.json
ln -s "$REPOSITORY" node_modules/lakeweir; ln -s "$(command -v lakeweir)" node_modules/.bin/
ln -s "$REPOSITORY"/node_modules/{rxjs,kafkajs,@kafkajs,@types} node_modules/
export npm_config_offline=true`,
};

const patternOf = (printed: string): RegExp =>
  new RegExp(`^${printed.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.+')}$`);

export async function follow(
  steps: readonly Step[],
  folder: string,
  environment?: Environment,
): Promise<void> {
  expect(steps.some(({ block }) => block)).toBe(true);
  const commands = steps.map(({ command }) => command);
  const outputs = await runInShell(commands, folder, environment);
  for (const [at, { command, printed }] of steps.entries())
    if (printed !== undefined) expect.soft(outputs[at], command).toMatch(patternOf(printed));
}

import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { styleText } from 'node:util';

export const CLI = resolve(import.meta.dirname, '../../dist/cli/main.js');

type Style = Parameters<typeof styleText>[0];

const styled = (style: Style, text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;

const shellWord = (word: string): string => (/^[\w./:=,-]+$/.test(word) ? word : `"${word}"`);

export const say = (text: string): void => console.log(text.replace(/^(?=.)/gm, '   '));

export const heading = (text: string): void => console.log(`\n${styled('bold', text)}`);

export const confirm = (text: string): void => say(`${styled('green', '✓')} ${text}`);

/** Runs the built command line in one folder, as a user would. A command that fails throws. */
export class Terminal {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Writes a file in the folder, and returns its name. */
  save(name: string, content: string): string {
    writeFileSync(join(this.#folder, name), content);
    return name;
  }

  /** Shows the command and what it prints, or the first lines of that. */
  show(args: readonly string[], lines?: number): void {
    const head = lines === undefined ? '' : ` | head -${lines}`;
    say(styled('cyan', `$ lakeweir ${args.map(shellWord).join(' ')}${head}`));
    const printed = this.#run(args).trimEnd();
    if (printed !== '') say(printed.split('\n').slice(0, lines).join('\n'));
  }

  /** What a command prints with `--json`. Nothing is shown. */
  rows(args: readonly string[]): Record<string, unknown>[] {
    const lines = this.#run([...args, '--json']).split('\n');
    return lines.filter((line) => line !== '').map((line) => JSON.parse(line));
  }

  #run(args: readonly string[]): string {
    // The user's own topology and data folder must stay out of this.
    const { LAKEWEIR_TOPOLOGY, LAKEWEIR_DATA, ...env } = process.env;
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
      cwd: this.#folder,
      env,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    if (status !== 0) throw new Error(`lakeweir ${args.join(' ')} failed:\n${stderr}`);
    return stdout;
  }
}

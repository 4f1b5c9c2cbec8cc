import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface CodeBlock {
  readonly language: string;
  /** From `file=NAME` after the language: the page tells its reader to add the text to that file. */
  readonly file: string | undefined;
  readonly text: string;
}

export interface Page {
  readonly path: string;
  readonly blocks: readonly CodeBlock[];
  /** All but the code blocks. */
  readonly prose: string;
}

const CODE_BLOCK = /^```(\w*)(?: file=(\S+))?\n(.*?)^```/gms;

export function readPage(path: string): Page {
  const markdown = readFileSync(path, 'utf8');
  const blocks = [...markdown.matchAll(CODE_BLOCK)].map(([, language, file, text]) => ({
    language: language!,
    file,
    text: text!,
  }));
  return { path, blocks, prose: markdown.replace(CODE_BLOCK, '') };
}

export const filesUnder = (folder: string, ending: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith(ending))
    .map((path) => join(folder, path));

export const PAGES: readonly Page[] = [
  'README.md',
  'CHANGELOG.md',
  ...filesUnder('docs', '.md'),
  ...filesUnder('topology', '.md'),
].map(readPage);

/** The commands in a console block, each with what the page says it prints. */
export const transcriptOf = ({ text }: CodeBlock): { command: string; printed: string }[] =>
  text
    .split(/^\$ /m)
    .slice(1)
    .map((entry) => {
      const [command, ...lines] = entry.split('\n');
      return { command: command!, printed: lines.join('\n') };
    });

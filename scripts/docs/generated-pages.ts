import { readFileSync } from 'node:fs';
import { cliReference } from './cli-reference.js';
import { eventReference } from './event-reference.js';
import { limitReference } from './limit-reference.js';
import { topologyReference } from './topology-reference.js';

export interface GeneratedPage {
  readonly path: string;
  /** Paragraphs, headings and tables. */
  blocks(): string[];
}

const START = '<!-- "npm run docs" writes from here. -->';
const END = '<!-- "npm run docs" writes up to here. -->';

export const GENERATED_PAGES: readonly GeneratedPage[] = [
  { path: 'docs/cli.md', blocks: cliReference },
  { path: 'docs/topology.md', blocks: topologyReference },
  { path: 'docs/events.md', blocks: eventReference },
  { path: 'docs/limits.md', blocks: limitReference },
];

/** The page as it should be. What lies outside its two marks is kept. */
export function regenerated({ path, blocks }: GeneratedPage): string {
  const text = readFileSync(path, 'utf8');
  const [start, end] = [text.indexOf(START), text.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`${path} needs the lines ${START} and ${END}`);
  return [text.slice(0, start) + START, ...blocks(), text.slice(end)].join('\n\n');
}

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { anchorOf } from '../../scripts/docs/markdown.js';
import { PAGES, type Page, readPage } from './pages.js';

interface Link {
  /** From the repository's root. */
  readonly path: string;
  readonly anchor: string | undefined;
}

/** Those that stay within the repository. */
const linksOf = (page: Page): Link[] =>
  [...page.prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    path: file ? join(dirname(page.path), file) : page.path,
    anchor,
  }));

const anchorsOf = (path: string): string[] =>
  [...readPage(path).prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading!));

const resolves = ({ path, anchor }: Link): boolean =>
  existsSync(path) && (anchor === undefined || anchorsOf(path).includes(anchor));

test.each(PAGES)('the links of $path lead to files and headings', (page) => {
  expect(linksOf(page).filter((link) => !resolves(link))).toEqual([]);
});

test('the README links to every page under docs/', () => {
  const linked = linksOf(readPage('README.md')).map(({ path }) => path);
  const pages = PAGES.map(({ path }) => path).filter((path) => path.startsWith('docs/'));
  expect(pages.filter((path) => !linked.includes(path))).toEqual([]);
});

import { expect, test } from 'vitest';
import { pickJson, Wanted } from '../../src/events/field-picker.js';

const TOKENS = ['[', ']', '{', '}', ',', '"a":', '"a"', '1'];

function accepts(read: () => unknown): boolean {
  try {
    read();
    return true;
  } catch {
    return false;
  }
}

function* textsOf(length: number): Generator<string> {
  if (length === 0) yield '';
  else for (const start of textsOf(length - 1)) for (const token of TOKENS) yield start + token;
}

const scans = (json: string): boolean =>
  accepts(() => pickJson(Buffer.from(json), 0, json.length, new Wanted()));

test('every nested value of a few tokens is refused just if JSON.parse refuses it', () => {
  const texts = [1, 2, 3, 4].flatMap((length) =>
    [...textsOf(length)].flatMap((text) => [`[[${text}]]`, `[{${text}}]`, `[[${text}]`]),
  );
  expect(texts.filter((json) => scans(json) !== accepts(() => JSON.parse(json)))).toEqual([]);
});

test('the deepest nesting that a write has room for is passed over', () => {
  expect(scans('['.repeat(500_000) + ']'.repeat(500_000))).toBe(true);
});

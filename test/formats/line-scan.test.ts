import { expect, test } from 'vitest';
import { type LineForm, type OddLineJudge, scanLines } from '../../src/formats/line-scan.js';
import { saved } from './reading.js';

/** A number, which may be padded, and a text, which may be in quotes. */
const FORM: LineForm = {
  parts: [
    { plain: '\\d+', any: ' *\\d+' },
    { plain: '[^"\\n]*', any: '[^"\\n]*|"[^"]*"' },
  ],
  line: (parts) => `${parts.join(',')}\\n`,
  lineEnd: '\n',
};
const LINES = '1,a\n'.repeat(100);
/** One line, with what looks like a hundred inside its text. */
const DECOY = `2,"\n${'3,b\n'.repeat(100)}"\n`;

test.each<[string, string, object | undefined]>([
  ['plain lines', LINES, { lines: 100, isPlain: [true, true] }],
  ['a last line without its end', `${LINES}1,a`, { lines: 101, isPlain: [true, true] }],
  ['an odd spelling at the start', ` 1,a\n${LINES}`, { lines: 101, isPlain: [false, true] }],
  ['an odd spelling at the end', `${LINES}1,"a"\n`, { lines: 101, isPlain: [true, false] }],
  ['a cut inside a value', LINES + DECOY + LINES, { lines: 201, isPlain: [true, false] }],
  [
    'long lines among short ones',
    `${LINES}1,${'a'.repeat(300_000)}\n`.repeat(5),
    { lines: 505, isPlain: [true, true] },
  ],
  ['a bad line at the start', `x\n${LINES}`, undefined],
  ['a bad line in the middle', `${LINES}x\n${LINES}`, undefined],
  ['a bad line at the end', `${LINES}x`, undefined],
  ['a quote that is never closed', `${LINES}2,"\n${LINES}`, undefined],
  ['bytes that are not UTF-8', `${LINES}1,\xff\n${LINES}`, undefined],
])('any number of threads finds the same in %s', async (_, text, expected) => {
  const { path } = saved('lines', Buffer.from(text, 'latin1'));
  for (const threads of [1, 2, 3]) {
    const scanned = await scanLines(path, FORM, { threads });
    expect(scanned && { lines: scanned.marks.at(-1)!.lines, isPlain: scanned.isPlain }).toEqual(
      expected,
    );
    for (const { position, lines } of scanned?.marks ?? [])
      expect(
        text
          .slice(0, position)
          .replace(/"[^"]*"/, '')
          .match(/.+/g) ?? [],
      ).toHaveLength(lines);
  }
});

test.each<[string, string, string[] | undefined]>([
  ['bad lines anywhere', `x\n${LINES}x,1\n${LINES}x`, ['x\n', 'x,1\n', 'x']],
  ['a bad line beside a cut inside a value', `${LINES}x\n${DECOY}x\n${LINES}`, ['x\n', 'x\n']],
  ['an odd line that stays, but is not of the form', `${LINES}y\n${LINES}`, undefined],
  ['far more bad lines than are allowed', `${LINES}${'x\n'.repeat(500)}`, undefined],
  ['a bad line that is not UTF-8', `${LINES}x\xff\n${LINES}`, undefined],
])('any number of threads leaves out the same of %s', async (_, text, expected) => {
  const { path } = saved('lines', Buffer.from(text, 'latin1'));
  const judge: OddLineJudge = {
    tolerance: { rowPattern: '(?:[^"\\n]|"[^"]*")*\\n', allowance: 3 },
    areHoles: async (lines) => lines.map((line) => line.startsWith('x')),
  };
  for (const threads of [1, 2, 3]) {
    const scanned = await scanLines(path, FORM, { threads, judge });
    expect(scanned?.holes.map(({ start, end }) => text.slice(start, end))).toEqual(expected);
  }
});

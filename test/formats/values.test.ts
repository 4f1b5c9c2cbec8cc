import { describe, expect, test } from 'vitest';
import { EXAMPLES } from '../columns/examples.js';
import { read, WAYS, type Way } from './reading.js';

const quote = (text: string): string => `"${text.replaceAll('"', '""')}"`;

/** One column's values as printed JSON, from a file with this separator. */
async function values(
  column: object | string,
  texts: string[],
  way: Way,
  separator = ',',
  zone = 'UTC',
): Promise<string[]> {
  const file = `id${separator}v\n${texts.map((text) => `x${separator}${quote(text)}\n`).join('')}`;
  const { lines } = await read({ columns: { id: 'string', v: column } }, file, way, zone);
  return lines.map((line) => line.slice('{"id":"x","v":'.length, -1));
}

const plainly = (printed: string[]): string[] => printed.map((each) => each.replaceAll('"', ''));

describe.each(WAYS)('%s', (way) => {
  test.each(EXAMPLES)('%s %j', async (type, text, json) => {
    expect(await values(type, [text], way)).toEqual([json]);
  });

  test.each<[string | object, string[], string[], string?]>([
    ['boolean', ['TRUE', 'no', '1'], ['true', 'false', 'true']],
    ['int', ['1,234', '1,000'], ['1234', '1000']],
    ['int', ['1.234', '1.000'], ['1234', '1000'], ';'],
    [
      'int',
      ['(5)', '5-', '−5', '１２', "1'000", '12,34,567'],
      ['-5', '-5', '-5', '12', '1000', '1234567'],
    ],
    ['double', ['1.234', 'inf', '1E3'], ['1.234', 'Infinity', '1000']],
    ['double', ['1.234', '0.5'], ['1.234', '0.5'], ';'],
    ['decimal(9,2)', ['1.234,50', '2,75', '1\u00a0000'], ['1234.50', '2.75', '1000.00'], ';'],
    ['decimal(2,2)', ['.5', '-0.25'], ['0.50', '-0.25']],
    ['date', ['03/04/2025', '03/25/2025'], ['2025-03-04', '2025-03-25']],
    ['date', ['3.4.2025', '25.3.2025'], ['2025-04-03', '2025-03-25']],
    [
      'date',
      ['4 Mar 2026', 'March 4th, 2026', '2026/3/4', '20260304', '2026-03-04 00:00:00'],
      Array(5).fill('2026-03-04'),
    ],
    [{ type: 'date', format: '%d/%m/%Y' }, ['03/04/2025'], ['2025-04-03']],
    [{ type: 'date', format: '%d-%b-%y' }, ['03-APR-25'], ['2025-04-03']],
    [{ type: 'date', format: 'excel_serial' }, ['46085'], ['2026-03-04']],
    [{ type: 'timestamp', format: 'epoch_ms' }, ['1500'], ['1970-01-01T00:00:01.500Z']],
    [
      'timestamp',
      ['3/25/2025 12:05 AM', '2025-03-25'],
      ['2025-03-25T00:05:00.000Z', '2025-03-25T00:00:00.000Z'],
    ],
  ])('reads %j from %j', async (column, texts, expected, separator) => {
    expect(plainly(await values(column, texts, way, separator))).toEqual(expected);
  });

  test.each<[string | object, string[], RegExp, string?]>([
    ['int', ['4', '2.6'], /line 3, column v: "2.6" is not an int/],
    ['int', ['2.125'], /"2.125" is not an int/],
    ['int', ['0x1F'], /not an int/],
    ['int', ['1_000'], /not an int/],
    ['int', ['2147483648'], /not an int/],
    ['int', ['1.000'], /may be 1.000 or 1000. Add decimalMark/],
    ['int', ['n/a'], /nullValues: \["n\/a"\]/],
    ['double', ['1.234'], /decimalMark/, ';'],
    ['double', ['1,234'], /decimalMark/],
    ['double', ['1.5', '2.5', '2,75'], /line 4, .* with a decimal point/],
    ['double', ['1e999'], /not a double/],
    ['double', ['9007199254740993'], /not a double/],
    ['decimal(12,2)', ['12.345'], /"12.345" is not a decimal\(12,2\)/],
    ['decimal(12,2)', ['1,239'], /decimalMark/, ';'],
    ['date', ['04-03-26'], /format/],
    ['date', ['45000'], /not a date.*excel_serial/],
    ['date', ['2026-02-30'], /not a date/],
    ['date', ['2026-03-04 10:00:00'], /not a date/],
    ['date', ['03/04/2025'], /format: "%d\/%m\/%Y" or format: "%m\/%d\/%Y"/],
    ['date', ['25/03/2025', '26/03/2025', '03/25/2025'], /line 4, .* the day first/],
    [{ type: 'date', format: '%d/%m/%Y' }, ['03/04/25'], /in the format/],
    ['timestamp', ['2026-03-04T24:00:00Z'], /not a timestamp/],
    ['timestamp', ['2026-03-04 03:00:0 '], /not a timestamp/],
    ['timestamp', ['2026-03-04T08:00:00.1234567Z'], /finer than a microsecond/],
  ])('refuses %j from %j', async (column, texts, message, separator) => {
    await expect(values(column, texts, way, separator)).rejects.toThrow(message);
  });

  test("a time without an offset is on the topology's clocks", async () => {
    const inBerlin = (...texts: string[]): Promise<string[]> =>
      values('timestamp', texts, way, ',', 'Europe/Berlin');
    expect(
      plainly(
        await inBerlin('2026-03-29 01:59:59', '2026-03-29 03:00:00', '2026-10-25T02:30:00+01:00'),
      ),
    ).toEqual(['2026-03-29T00:59:59.000Z', '2026-03-29T01:00:00.000Z', '2026-10-25T01:30:00.000Z']);
    await expect(inBerlin('2026-03-29 02:30:00')).rejects.toThrow(/never occurs in Europe\/Berlin/);
    await expect(inBerlin('2026-10-25 02:30:00')).rejects.toThrow(/occurs twice/);
  });

  test('another column, or decimalMark, settles a doubt, and maxBadRows does not', async () => {
    const columns = { a: 'double', b: 'double' };
    expect((await read({ columns }, 'a;b\n1.234;0,5\n', way)).rows).toEqual([[1234, 0.5]]);
    expect((await read({ columns, decimalMark: '.' }, 'a;b\n1.234;1\n', way)).rows).toEqual([
      [1.234, 1],
    ]);
    await expect(read({ columns, maxBadRows: 9 }, 'a;b\n1.234;1\n', way)).rejects.toThrow(
      /decimalMark/,
    );
  });
});

import * as fc from 'fast-check';

/** FUZZ=20 runs twenty times as many cases. */
export const runs = (count: number): { seed: number; numRuns: number } => ({
  seed: 7,
  numRuns: count * Number(process.env.FUZZ ?? 1),
});

export const textOf = (units: string[], maxLength: number): fc.Arbitrary<string> =>
  fc.array(fc.constantFrom(...units), { maxLength, size: 'max' }).map((parts) => parts.join(''));

export const numberText = fc.oneof(
  textOf([...'0019.', '-', '+', 'e', '_', ' ', 'x', '999999999', '000'], 7),
  fc
    .tuple(fc.bigInt(-(2n ** 64n), 2n ** 64n), fc.constantFrom('', '.0', '.00', '.5', '.250'))
    .map((parts) => parts.join('')),
  fc.double().map(String),
);

export const timeText = fc
  .tuple(
    fc.constantFrom(
      '2026-03-29',
      '2026-10-25',
      '2026-04-05',
      '2026-10-04',
      '2026-02-29',
      '0001-01-01',
      '0000-01-01',
      '9999-12-31',
      '1893-04-01',
      '1582-10-10',
      '25/03/2026',
      '5/3/2026',
    ),
    fc.constantFrom(
      '',
      'T00:00:00',
      ' 00:00:00',
      ' 01:45:00',
      ' 02:00:00',
      'T02:15:00',
      ' 03:00:00',
      'T23:59:59.999999',
      'T24:00:00',
      ' 12:00:60',
      'T10:00:00.1234567',
      ' 10:00:00.1234560',
      ' 02:30',
      ' 00:00',
      'T00:00:00.000',
      'T23:59',
    ),
    fc.constantFrom('', '', 'Z', '+02:00', '-0530', '+14', '+24:00', ' UTC', ' -0800', ' Z'),
    fc.nat(60),
    fc.constantFrom(...' 0-:/T9'),
  )
  .map(([day, clock, offset, at, typo]) =>
    [...(day + clock + offset)].map((each, place) => (place === at ? typo : each)).join(''),
  );

/** The first is valid, and comes often enough for a text of many parts to be valid too. */
const part = (...texts: string[]): fc.Arbitrary<string> =>
  fc.oneof(fc.constant(texts[0]!), { weight: 2, arbitrary: fc.constantFrom(...texts) });
const FORMAT_PARTS: Record<string, fc.Arbitrary<string>> = {
  Y: part('2026', '2026', '2024', '1999', '3000', '9999', '0001', '26'),
  y: part('26', '68', '69', '00', '6'),
  m: part('1', '02', '03', '10', '12', '13', '0'),
  b: part('Jan', 'FEB', 'may', 'Oct', 'Sept', 'March', 'Okt'),
  B: part('January', 'FEBRUARY', 'May', 'Oct', 'Octob'),
  d: part('1', '05', '13', '25', '29', '31', '0'),
  H: part('0', '02', '9', '12', '23', '24'),
  I: part('1', '02', '11', '12', '12', '0', '13'),
  M: part('00', '30', '59', '60', '5'),
  S: part('00', '01', '59', '60'),
  f: part('5', '050', '123456', '1234560', '1234567'),
  g: part('000', '050', '5'),
  p: part('AM', 'PM', 'pm', 'P'),
};

/** Texts in a format, of which many have a part out of its range or form. */
export const textIn = (format: string): fc.Arbitrary<string> =>
  fc
    .tuple(...format.split(/%-?(.)/).map((each, at) => (at % 2 ? FORMAT_PARTS[each]! : part(each))))
    .map((parts) => parts.join(''));

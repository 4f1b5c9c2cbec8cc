import { expect } from 'vitest';
import { LakeweirError } from '../../src/diagnostics/errors.js';
import { Chance } from '../support/chance.js';

/** FUZZ=20 runs twenty times as many cases. */
const FACTOR = Number(process.env.FUZZ ?? 1);
const MAX_ALLOCATED_BYTES = 300 * 2 ** 20;

export const PATIENT = { timeout: 120_000 * FACTOR };

/** Lengths and counts at their limits, as varints and as big-endian numbers, and JSON's syntax. */
const TOKENS = [
  ...[
    '00',
    '01',
    '7f',
    '80',
    'ff',
    'ffffffff',
    '7fffffff',
    '80000000',
    'feffffff0f',
    'feffffffff7f',
  ]
    .concat('ffffffffffffffffff01', '80808080808080808080')
    .map((hex) => Buffer.from(hex, 'hex')),
  ...[
    '"',
    '\\',
    '[',
    ']',
    '{',
    '}',
    ',',
    ':',
    '-',
    '.',
    '\n',
    '[]',
    'null',
    '1e99',
    '9999999999',
  ].map((text) => Buffer.from(text)),
];

export function mutated(original: Buffer, chance: Chance): Buffer {
  let bytes = original;
  for (let edits = 1 + chance.below(3); edits > 0; edits--) {
    const at = chance.below(bytes.length + 1);
    const token = chance.pick(TOKENS);
    const from = chance.below(bytes.length);
    const [removed, added] = chance.pick<[number, Buffer]>([
      [1, Buffer.of((bytes[at] ?? 0) ^ (1 << chance.below(8)))],
      [1, Buffer.of(chance.below(256))],
      [1, token],
      [token.length, token],
      [0, token],
      [0, bytes.subarray(from, from + chance.below(30))],
      [1 + chance.below(chance.pick([4, bytes.length])), Buffer.alloc(0)],
    ]);
    bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
  }
  return bytes;
}

/**
 * Runs a case for each seed. It may throw one of Lakeweir's own errors, or one that `isClear`
 * accepts. Some case must get through, or the mutations would be testing only the first check.
 */
export async function fuzz(
  cases: number,
  attempt: (chance: Chance) => unknown,
  isClear: (error: Error) => boolean = () => false,
): Promise<void> {
  const faults = new Map<string, string>();
  let accepted = 0;
  for (let seed = 0; seed < cases * FACTOR; seed++) {
    const peakKiB = process.resourceUsage().maxRSS;
    try {
      await attempt(new Chance(seed));
      accepted++;
    } catch (error) {
      if (!(error instanceof LakeweirError || isClear(error as Error)))
        faults.set(String(error).slice(0, 25), `seed ${seed}: ${(error as Error).stack}`);
    }
    if (1024 * (process.resourceUsage().maxRSS - peakKiB) > MAX_ALLOCATED_BYTES)
      faults.set('memory', `seed ${seed} took too much memory`);
  }
  expect([...faults.values()].map((fault) => fault.slice(0, 500))).toEqual([]);
  expect(accepted).toBeGreaterThan(0);
}

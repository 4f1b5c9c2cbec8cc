import type { CaseResult, Side } from './suite.js';
import type { Usage } from './usage.js';

/** What a side used, and a digest of what it made. */
export type SideRun = Usage & { readonly output: string };

/** Of work that was done in turn. */
export const totalUsage = (usages: readonly Usage[]): Usage => ({
  seconds: usages.reduce((sum, { seconds }) => sum + seconds, 0),
  cpuSeconds: usages.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0),
  peakResidentBytes: Math.max(...usages.map(({ peakResidentBytes }) => peakResidentBytes)),
});

/** One timed run. Rounds count from 0. */
export type Round = (round: number) => Promise<Usage>;

export const medianOf = (usages: readonly Usage[]): Usage | undefined =>
  usages.toSorted((one, other) => one.seconds - other.seconds)[usages.length >> 1];

/** Each side's median run. They take turns, so that a busy spell of the machine slows both. */
export async function takeTurns(
  sides: readonly Side[],
  rounds: number,
  runs: Record<Side, Round>,
): Promise<Pick<CaseResult, Side>> {
  const usages: Record<Side, Usage[]> = { lakeweir: [], peer: [] };
  for (let round = 0; round < rounds; round++) {
    for (const side of sides) usages[side].push(await runs[side](round));
  }
  return { lakeweir: medianOf(usages.lakeweir), peer: medianOf(usages.peer) };
}

/** As `takeTurns`. Throws unless all outputs are equal. */
export async function medianOfRounds(
  sides: readonly Side[],
  rounds: number,
  runSide: (side: Side) => Promise<SideRun>,
): Promise<Pick<CaseResult, Side>> {
  const runs: { side: Side; output: string }[] = [];
  const run = (side: Side) => async (): Promise<Usage> => {
    const usage = await runSide(side);
    runs.push({ side, output: usage.output });
    return usage;
  };
  const medians = await takeTurns(sides, rounds, { lakeweir: run('lakeweir'), peer: run('peer') });
  if (runs.every(({ output }) => output === runs[0]!.output)) return medians;
  const outputs = new Set(runs.map(({ side, output }) => `${side} made ${output}`));
  throw new Error(`The outputs differ: ${[...outputs].join(', ')}.`);
}

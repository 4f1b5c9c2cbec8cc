import type { Side } from './suite.js';
import type { Usage } from './usage.js';

/** What a side used, and a digest of what it made. */
export type SideRun = Usage & { readonly output: string };

/** Of work that was done in turn. */
export const totalUsage = (usages: readonly Usage[]): Usage => ({
  seconds: usages.reduce((sum, { seconds }) => sum + seconds, 0),
  cpuSeconds: usages.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0),
  peakResidentBytes: Math.max(...usages.map(({ peakResidentBytes }) => peakResidentBytes)),
});

/** Lets the sides take turns, and gives each one's median round. Throws unless all outputs are equal. */
export async function medianOfRounds(
  sides: readonly Side[],
  rounds: number,
  runSide: (side: Side) => Promise<SideRun>,
): Promise<Partial<Record<Side, Usage>>> {
  const runs: (SideRun & { side: Side })[] = [];
  for (let round = 0; round < rounds; round++) {
    for (const side of sides) runs.push({ ...(await runSide(side)), side });
  }
  const outputs = new Set(runs.map(({ side, output }) => `${side} made ${output}`));
  if (runs.some(({ output }) => output !== runs[0]!.output))
    throw new Error(`The outputs differ: ${[...outputs].join(', ')}.`);
  runs.sort((one, other) => one.seconds - other.seconds);
  return Object.fromEntries(
    sides.map((wanted) => [wanted, runs.filter(({ side }) => side === wanted)[rounds >> 1]]),
  );
}

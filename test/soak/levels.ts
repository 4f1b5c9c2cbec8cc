export interface Sample {
  readonly seconds: number;
  readonly workerMiB: number;
  /** The process of the producer and the consumers. */
  readonly clientMiB: number;
  readonly logMiB: number;
  /** SQLite's journal of the log. It keeps the size of its busiest moment, up to a limit. */
  readonly walMiB: number;
  /** Stage and the local table, which keep every tuple. */
  readonly rowsMiB: number;
  /** How many tuples the slow consumer is behind. */
  readonly behind: number;
}

const MAX_WAL_MiB = 64;
const TOLERANCE = 1.1;
/** Garbage collection and SQLite's checkpoints move a small figure by more than a tenth. */
const SLACK_MiB = 4;

const median = (values: readonly number[]): number =>
  [...values].sort((one, other) => one - other)[values.length >> 1]!;

/** The medians of the run's four quarters. */
export const quartersOf = (samples: readonly Sample[], figure: keyof Sample): number[] =>
  [0, 1, 2, 3].map((quarter) =>
    median(
      samples
        .slice((samples.length * quarter) >> 2, (samples.length * (quarter + 1)) >> 2)
        .map((sample) => sample[figure]),
    ),
  );

/** The first quarter is the warm-up. */
export function levelProblems(samples: readonly Sample[]): string[] {
  const problems = (['workerMiB', 'clientMiB', 'logMiB'] as const).flatMap((figure) => {
    const [, second, , last] = quartersOf(samples, figure);
    return last! <= second! * TOLERANCE + SLACK_MiB
      ? []
      : [`${figure} did not level off: ${second} in the second quarter, ${last} in the last`];
  });
  if (quartersOf(samples, 'walMiB').some((size) => size > MAX_WAL_MiB))
    problems.push("The log's journal is over its limit");
  const [first, second, third, last] = quartersOf(samples, 'rowsMiB');
  if (last! - third! > (second! - first!) * 1.5 + SLACK_MiB)
    problems.push('Stage and the local table grow faster than their rows');
  return problems;
}

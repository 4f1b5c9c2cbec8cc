import type { Explanation } from '../app/explain-key.js';
import type { ExplainedValue, RowStep, WriteStep } from '../monitor/replay/key-story.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import { FROM_HELP } from './replay-command.js';
import { printable } from './text-table.js';

function fateOf({ fate, rows }: ExplainedValue): string {
  const ids = rows.join(', ');
  const wordings = {
    used: ids ? `in ${ids}` : 'in an earlier tuple',
    kept: `in ${ids || 'an earlier tuple'}, and kept`,
    expired: `expired in ${ids}`,
    waiting: 'waiting',
    replaced: 'replaced by a newer value',
    repeat: 'dropped as a repeat',
  };
  return wordings[fate];
}

function lineOf(step: WriteStep | RowStep, partition: number): string {
  if (step.step === 'write') {
    const { offset, at, origin, values } = step;
    const came = origin ? ` (from ${origin.topic} ${origin.partition}:${origin.offset})` : '';
    const fates = values.map((value) => `${value.column}=${value.value} ${fateOf(value)}`);
    return `write ${partition}:${offset} at ${at}${came}: ${fates.join('; ') || 'only the key'}`;
  }
  const sources = step.values.map(
    ({ column, value, offset }) => `${column}=${value} from ${partition}:${offset}`,
  );
  const without = step.missing?.length ? `, without ${step.missing.join(', ')}` : '';
  const why = step.reason ? ` (${step.reason}${without})` : '';
  return `  ${step.step} ${step._id}${why}: ${sources.join('; ') || 'only the key'}`;
}

const linesOf = ({
  earlierSteps,
  steps,
  partition,
  deadLetters,
  summary,
}: Explanation): string[] => [
  ...(earlierSteps > 0
    ? [`(${earlierSteps} earlier steps are left out; see --limit and --to.)`]
    : []),
  ...steps.map((step) => lineOf(step, partition)),
  ...deadLetters.map(
    ({ _id, at, status, reason }) => `dead letter ${_id} at ${at}, ${status}: ${reason}`,
  ),
  summary,
];

export const addExplainCommand: AddCommand = (program) => {
  program
    .command('explain')
    .description("show what became of each of a key's writes, and where its tuples came from")
    .argument('<monitor>')
    .argument('[key...]', 'a value for each key column, or a JSON array of them')
    .option('--from <start>', `${FROM_HELP} (the default)`)
    .option('--to <end>', 'explain things as they stood there')
    .option('--limit <steps>', 'how many of the latest steps to show (default: 200)', Number)
    .action(
      (monitor: string, key: string[], options: { from?: string; to?: string; limit?: number }) =>
        withWorkspace(program, async (workspace, output) => {
          const { explainKey } = await import('../app/explain-key.js');
          const explanation = await explainKey(workspace, { ...options, monitor, key });
          await output.result(linesOf(explanation).map(printable).join('\n'), explanation);
        }),
    );
};

import { basename } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { LakeweirError, messageOf } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import type { Loaded } from '../land/batch-loader.js';
import type { IngestOptions } from '../land/ingest.js';
import type { Kept, Outcome } from '../land/ingest-pass.js';
import { parseDate } from '../time/iso-time.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import type { Output } from './output.js';
import { printable } from './text-table.js';

const MAX_NAMES_SHOWN = 3;
const MAX_REASONS_SHOWN = 20;

function asDate(text: string): string {
  try {
    parseDate(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}

function describeBatch({ batch, report }: Loaded, dryRun: boolean): string {
  const { entity, mode, asOf, read, staged, unchanged, filtered, rejected } = batch.record;
  const names = report.files.map(({ name }) => printable(name));
  const files = names.length > MAX_NAMES_SHOWN ? counted(names.length, 'file') : names.join(', ');
  const verb = mode === 'intraday' ? ['added', 'add'] : ['overwrote', 'overwrite'];
  const action = `${dryRun ? `would ${verb[1]}` : verb[0]}${mode === 'intraday' ? ' to' : ''}`;
  const counts = Object.entries({ staged, unchanged, filtered, rejected })
    .filter(([name, count]) => count > 0 || name === 'staged')
    .map(([name, count]) => counted(count, name, name));
  const absent = [...new Set(report.files.flatMap(({ missingColumns }) => missingColumns))];
  return (
    `Batch ${batch.record.batch} ${action} ${entity} as of ${asOf}, from ${files}: ` +
    `${counted(read, 'row')} read, ${counts.join(', ')}.` +
    (absent.length > 0 ? ` Missing columns: ${absent.join(', ')}.` : '')
  );
}

/** Each reason once, with its files. */
function describeKept(kept: readonly Kept[]): string[] {
  const byReason = new Map<string, string[]>();
  for (const { file } of kept) {
    const reason = `${file.status === 'held' ? 'Held' : 'Waiting'} in Land\0${file.reason}`;
    if (!byReason.has(reason)) byReason.set(reason, []);
    byReason.get(reason)!.push(file.file);
  }
  const lines = [...byReason].map(([key, names]) => {
    const files = names.length > MAX_NAMES_SHOWN ? counted(names.length, 'file') : names.join(', ');
    const [status, ...reason] = key.split('\0');
    return `${status}: ${printable(files)}\n${reason
      .join()
      .split('\n')
      .map((line) => `  ${printable(line)}`)
      .join('\n')}`;
  });
  const more = lines.length - MAX_REASONS_SHOWN;
  return more > 0 ? [...lines.slice(0, MAX_REASONS_SHOWN), `… and ${more} more.`] : lines;
}

async function print(output: Output, outcomes: readonly Outcome[], dryRun: boolean): Promise<void> {
  const mark = dryRun ? { dryRun } : {};
  for (const outcome of outcomes) {
    if ('batch' in outcome) {
      await output.result(describeBatch(outcome, dryRun), { ...outcome.batch.record, ...mark });
    } else if (output.json) {
      await output.rows([{ ...outcome.file, ...mark }]);
    }
  }
}

export const addIngestCommand: AddCommand = (program) => {
  program
    .command('ingest')
    .description('copy files to Land, then process Land')
    .argument('<entity>')
    .argument('[files...]', 'the options are for these files or, without any, for all in Land')
    .option('--as-of <date>', 'the date of the data, like 2026-03-04', asDate)
    .addOption(
      new Option('--mode <mode>', 'overwrite or append').choices(['end-of-day', 'intraday']),
    )
    .option('--force', 'load what a guard or completeWhen holds back')
    .option('--dry-run', 'report what would happen, and change nothing')
    .action((entity: string, files: string[], options: IngestOptions) =>
      withWorkspace(program, async (workspace, output) => {
        const { ingest } = await import('../app/land-operations.js');
        const outcomes: Outcome[] = [];
        try {
          await ingest(workspace, entity, { ...options, files }, (each) => outcomes.push(each));
        } finally {
          await print(output, outcomes, options.dryRun === true);
        }
        const kept = outcomes.filter((outcome) => 'file' in outcome);
        const named = new Set(files.map((path) => basename(path)));
        // A file that was held before fails only a command that is about it.
        const isRefused = ({ file, isNews }: Kept): boolean =>
          file.status === 'held' && (isNews || named.size === 0 || named.has(file.file));
        const notes = describeKept(kept).join('\n');
        if (kept.some(isRefused)) throw new LakeweirError(notes);
        if (output.json) return;
        if (notes) await output.raw(`${notes}\n`);
        if (outcomes.length === 0) await output.raw(`Land has nothing new for ${entity}.\n`);
      }),
    );
};

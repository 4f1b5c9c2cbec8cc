import { Option } from 'commander';
import type { ReplayRequest, ReplayResult } from '../app/replay-monitor.js';
import type { Workspace } from '../app/workspace.js';
import { counted } from '../diagnostics/wording.js';
import { tuneEngine } from './engine-flags.js';
import { type AddCommand, withWorkspace } from './invocation.js';
import type { Output } from './output.js';

interface ReplayOptions extends Pick<ReplayRequest, 'from' | 'to' | 'carryOver' | 'only'> {
  readonly with?: string;
  readonly diff?: boolean;
  readonly output?: string;
  readonly topic?: string;
}

export const FROM_HELP = 'a time, a time ago like 15m, offsets like 0:120,3:75, or earliest';

function noteLimits({ carriesOver, notCompared, tally }: ReplayResult): void {
  if (notCompared > 0)
    console.error(
      `Did not compare the last ${counted(notCompared, 'offset')}, which no worker has committed yet.`,
    );
  if (carriesOver)
    console.error(
      'The replay took over state built under other rules, as a restarted worker would.',
    );
  if (tally.notForwarded > 0) {
    console.error(
      `Left out ${counted(tally.notForwarded, 'write')} that no worker has yet moved to its key's partition.`,
    );
  }
}

async function replay(
  workspace: Workspace,
  output: Output,
  monitor: string,
  options: ReplayOptions,
): Promise<void> {
  const { diffReplay, replayMonitor, replayToTopic } = await import('../app/replay-monitor.js');
  const { saveFile } = await import('../app/save-file.js');
  const { loadTopology } = await import('../topology/load-topology.js');
  await tuneEngine();
  const changed = options.with === undefined ? undefined : loadTopology(options.with);
  const request = { ...options, monitor, changed };
  const deliver = (pages: AsyncIterable<Buffer>): Promise<void> =>
    options.output === undefined ? output.pages(pages) : saveFile(options.output, pages);

  if (options.diff) {
    const result = await diffReplay(workspace, request);
    // Only a difference is printed, so this is the code if the reader stops the listing early.
    process.exitCode = 1;
    await deliver(result.pages);
    noteLimits(result);
    const { added, dropped, altered, same } = result.counts;
    console.error(`${added} added, ${dropped} dropped, ${altered} altered, ${same} the same.`);
    process.exitCode = added + dropped + altered > 0 ? 1 : 0;
    return;
  }
  let result: ReplayResult;
  if (options.topic === undefined) {
    const paged = await replayMonitor(workspace, request);
    await deliver(paged.pages);
    result = paged;
  } else {
    result = await replayToTopic(workspace, request, options.topic);
  }
  noteLimits(result);
  const to = options.topic ?? options.output;
  if (to === undefined) return;
  const tuples = options.only === 'expired' ? 0 : result.tally.tuples;
  const expired = options.only === 'tuples' ? 0 : result.tally.expired;
  await output.result(
    `Replayed ${counted(tuples, 'tuple')} and ${counted(expired, 'expired row')} to ${to}.`,
    { monitor, to, tuples, expired },
  );
}

export const addReplayCommand: AddCommand = (program) => {
  program
    .command('replay')
    .description('run a monitor over its writes again, leaving live topics and state alone')
    .argument('<monitor>')
    .option('--from <start>', FROM_HELP)
    .option('--to <end>', 'where to stop, in the same forms; that write is left out')
    .option('--with <topology>', "run this file's table and monitor on the live log")
    .option('--carry-over', 'start changed rules from the nearest snapshot of the live state')
    .option('--diff', 'show only what differs from the live rows, and exit 1 if anything does')
    .addOption(new Option('--only <rows>', 'one kind of row').choices(['tuples', 'expired']))
    .option('-o, --output <file>', 'write JSON Lines to a file')
    .addOption(
      new Option(
        '--topic <name>',
        'publish tuples there, and expired rows to NAME.expired',
      ).conflicts(['diff', 'output']),
    )
    .action((monitor: string, options: ReplayOptions) =>
      withWorkspace(program, (workspace, output) => replay(workspace, output, monitor, options)),
    );
};

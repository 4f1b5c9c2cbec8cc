import { withCommas } from '../diagnostics/wording.js';
import type { RunOptions } from '../populate/table-run.js';
import type { Progress } from '../populate/table-writer.js';
import { interruption } from './invocation.js';

const BAR_WIDTH = 30;
const ERASE_LINE = '\r\x1b[K';

function draw({ inserted, total }: Progress): void {
  if (total === 0) return;
  const share = Math.min(inserted / total, 1);
  const bar = '█'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const rows = `${withCommas(inserted)} of ${withCommas(total)} rows`;
  const line = `${bar} ${Math.floor(share * 100)}%  ${rows}${share === 1 ? ', finishing' : ''}`;
  process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}

/** Runs a populate or a clear with a progress bar on a terminal. Ctrl-C rolls it back. */
export async function withProgress<Result>(
  run: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  const { isTTY } = process.stderr;
  try {
    return await run({ signal: interruption(), onProgress: isTTY ? draw : undefined });
  } finally {
    if (isTTY) process.stderr.write(ERASE_LINE);
  }
}

import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withTemporaryFolder } from '../../test/services/temporary-folder.js';
import { runTool } from '../../test/services/tool.js';

/** Linux reports CPU time in these, whatever the kernel's own tick. */
const TICKS_PER_SECOND = 100;

export interface Usage {
  readonly seconds: number;
  /** User and system time, of all threads. */
  readonly cpuSeconds: number;
  readonly peakResidentBytes: number;
}

/** Runs a program to its end under GNU time. Throws when it fails. */
export function measureCommand(
  command: string,
  args: readonly string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<Usage & { stdout: string }> {
  return withTemporaryFolder('usage', async (folder) => {
    const report = join(folder, 'usage');
    const timed = ['--format=%U %S %M', `--output=${report}`, command, ...args];
    const start = performance.now();
    const stdout = await runTool('time', timed, options);
    const seconds = (performance.now() - start) / 1000;
    const [user, system, kibibytes] = (await readFile(report, 'utf8')).split(' ').map(Number);
    return { seconds, cpuSeconds: user! + system!, peakResidentBytes: kibibytes! * 1024, stdout };
  });
}

/** Measures a running process and its children while `span` lasts. The memory is the sum of their whole lives' peaks. */
export async function measureSpan(pid: number, span: () => Promise<unknown>): Promise<Usage> {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  const total = (measure: (pid: number) => number): number =>
    [pid, ...children.map(Number)].reduce((sum, each) => sum + measure(each), 0);
  const cpuBefore = total(cpuSecondsOf);
  const start = performance.now();
  await span();
  const seconds = (performance.now() - start) / 1000;
  return {
    seconds,
    cpuSeconds: total(cpuSecondsOf) - cpuBefore,
    peakResidentBytes: total(peakResidentBytesOf),
  };
}

function peakResidentBytesOf(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024;
}

function cpuSecondsOf(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  // The program's name comes before these fields, in brackets, and may hold spaces.
  const [user, system] = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 14).map(Number);
  return (user! + system!) / TICKS_PER_SECOND;
}

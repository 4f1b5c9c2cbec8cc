import type { CaseResult } from './suite.js';
import type { Usage } from './usage.js';

interface Verdict {
  /** Both are null when only one side ran. */
  readonly speedup: number | null;
  readonly met: boolean | null;
}

export function verdictOf(result: CaseResult): Verdict {
  const { lakeweir, peer, target, memoryShare, limits } = result;
  if (!lakeweir || !peer) return { speedup: null, met: null };
  const speedup = peer.seconds / lakeweir.seconds;
  const fits =
    (!memoryShare || lakeweir.peakResidentBytes <= peer.peakResidentBytes * memoryShare) &&
    lakeweir.seconds < (limits?.seconds ?? Infinity) &&
    lakeweir.peakResidentBytes < (limits?.residentBytes ?? Infinity);
  // Rounded down, so that a miss never prints as the target.
  return { speedup: Math.floor(speedup * 100) / 100, met: speedup >= target && fits };
}

export function jsonLine(suite: string, result: CaseResult): string {
  const figures = (usage: Usage | undefined): object | undefined =>
    usage && {
      perSecond: result.measure ? undefined : Math.round(result.count / usage.seconds),
      seconds: Number(usage.seconds.toFixed(3)),
      cpuSeconds: Number(usage.cpuSeconds.toFixed(2)),
      peakResidentBytes: usage.peakResidentBytes,
    };
  const { case: name, lakeweir, peer, ...rest } = result;
  const sides = { lakeweir: figures(lakeweir), peer: figures(peer) };
  return JSON.stringify({ suite, case: name, ...verdictOf(result), ...rest, ...sides });
}

export function table(suite: string, result: CaseResult): string {
  const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
  const row = (name: string, cells: string[]): string =>
    `  ${name.padEnd(24)}${cells.map((cell) => cell.padStart(14)).join('')}\n`;
  const side = (name: string, usage: Usage | undefined): string =>
    usage
      ? row(name, [
          result.measure ? '' : whole(result.count / usage.seconds),
          usage.seconds.toFixed(3),
          usage.cpuSeconds.toFixed(2),
          whole(usage.peakResidentBytes / 2 ** 20),
        ])
      : '';
  const { speedup, met } = verdictOf(result);
  const { target, memoryShare, limits } = result;
  const goals = [
    target,
    memoryShare && `in ${memoryShare * 100}% of the memory`,
    limits?.seconds && `under ${limits.seconds} s`,
    limits?.residentBytes && `under ${whole(limits.residentBytes / 2 ** 20)} MiB`,
  ];
  const goal = `target ${goals.filter(Boolean).join(' ')}`;
  return [
    `${suite} ${result.case}: ${whole(result.count)} ${result.unit}\n`,
    row('', [result.measure ?? `${result.unit}/s`, 'seconds', 'CPU seconds', 'peak MiB']),
    side('Lakeweir', result.lakeweir),
    side(result.peerName, result.peer),
    speedup === null
      ? ''
      : `  speedup ${speedup.toFixed(2)}; ${goal}: ${met ? 'met' : 'NOT met'}\n`,
  ].join('');
}

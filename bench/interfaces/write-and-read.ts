import { join } from 'node:path';
import { runTool } from '../../test/services/tool.js';
import { digestOfWrites } from '../client/stored-writes.js';
import { medianOfRounds } from '../harness/sides.js';
import { measureCommand } from '../harness/usage.js';
import { type Case, type CaseOptions, inBothSizes, type Size } from './case.js';
import { CSV_HEADER, createPress, csvOf, jsonOf, linesOf, type Write } from './press.js';

const WRITES = 2_000_000;
const settings = (...each: string[]): string[] => each.flatMap((setting) => ['-X', setting]);

const KCAT_PRODUCER = settings(
  'enable.idempotence=true',
  'partitioner=murmur2_random',
  'linger.ms=20',
  'batch.num.messages=100000',
  'queue.buffering.max.messages=1000000',
);
/** With its defaults, librdkafka rests for a second whenever its queue is full. */
const KCAT_CONSUMER = settings(
  'isolation.level=read_committed',
  'check.crcs=true',
  'fetch.wait.max.ms=10',
  'queued.min.messages=10000000',
  'queued.max.messages.kbytes=2000000',
);

/**
 * kcat only moves bytes: it is handed each key, and checks and converts nothing. So it is a ceiling,
 * and the goal is to stay within three times its time. On a small input that is Node's start-up,
 * so there the goal is half a second.
 */
const goalFor = ({ isSmall }: Size): { target: number; limits?: { seconds: number } } =>
  isSmall ? { target: 0, limits: { seconds: 0.5 } } : { target: 0.33 };

const write =
  (file: string, spell: (write: Write) => string, header?: string) =>
  async (size: Size, options: CaseOptions): ReturnType<Case> => {
    const { count, rounds } = size;
    const usage = await medianOfRounds(options.sides, rounds, async (side) => {
      const { project, brokers, topic } = await createPress(options);
      const input = await (side === 'lakeweir'
        ? project.file(file, linesOf(count, spell, header))
        : project.file(
            'keyed.txt',
            linesOf(count, (each) => `${each.device}|${jsonOf(each)}`),
          ));
      const kcat = ['-P', '-b', brokers, '-t', topic, '-K', '|', ...KCAT_PRODUCER, '-l', input];
      const used = await (side === 'lakeweir'
        ? project.command('write', 'press', input)
        : measureCommand('kcat', kcat));
      return { ...used, output: await digestOfWrites(project, count) };
    });
    return { count, unit: 'writes', ...goalFor(size), peerName: 'kcat -P', ...usage };
  };

async function read(size: Size, options: CaseOptions): ReturnType<Case> {
  const { count, rounds } = size;
  const { project, brokers, topic } = await createPress(options);
  await project.command('write', 'press', await project.file('in.jsonl', linesOf(count, jsonOf)));
  const programs = {
    lakeweir: [process.execPath, ...project.args('read', 'writes.press', '--json')],
    peer: ['kcat', '-C', '-e', '-q', '-b', brokers, '-t', topic, ...KCAT_CONSUMER],
  };
  const printed = join(project.folder, 'out.jsonl');
  const usage = await medianOfRounds(options.sides, rounds, async (side) => {
    const used = await measureCommand('sh', ['-c', 'exec "$@" > "$0"', printed, ...programs[side]]);
    // The sides take the partitions in different orders.
    const output = await runTool('sh', ['-c', 'LC_ALL=C sort "$0" | cksum', printed]);
    return { ...used, output };
  });
  return { count, unit: 'records', ...goalFor(size), peerName: 'kcat -C', ...usage };
}

export const writeAndReadCases: Record<string, Case> = {
  ...inBothSizes('write-jsonl', WRITES, write('in.jsonl', jsonOf)),
  ...inBothSizes('write-csv', WRITES, write('in.csv', csvOf, CSV_HEADER)),
  ...inBothSizes('read', WRITES, read),
};

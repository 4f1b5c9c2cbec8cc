import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { kafka, kcat } from '../services/available.js';

/** Runs librdkafka's command-line client against the tests' broker, and resolves what it printed. */
export async function runKcat(args: readonly string[], input = ''): Promise<string> {
  const child = spawn(kcat!, ['-b', kafka!.join(), ...args]);
  child.stdin.end(input);
  const [printed, errors, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  if (code !== 0) throw new Error(`kcat ${args.join(' ')} exited ${code}: ${errors}`);
  return printed;
}

export const readCommittedWithKcat = (topic: string, format = '%s\n'): Promise<string> =>
  runKcat([
    '-C',
    '-e',
    '-q',
    '-t',
    topic,
    '-f',
    format,
    '-X',
    'isolation.level=read_committed',
    '-X',
    'check.crcs=true',
  ]);

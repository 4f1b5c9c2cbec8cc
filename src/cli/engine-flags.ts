import { flushCompileCache } from 'node:module';

const FLAGS = [
  // V8 counts passing buffers against a small heap's limit, and would collect every few megabytes of input.
  '--heap-growing-percent=400',
  // A write passes through many small functions, which run a sixth faster when compiled as one.
  '--max-inlined-bytecode-size-cumulative=4000',
  '--max-inlined-bytecode-size=1200',
];

/** For the commands that handle many records. The library leaves its host's engine alone. */
export async function tuneEngine(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  // Code that was compiled before must be saved under the flags that it will be loaded with.
  flushCompileCache();
  for (const flag of FLAGS) setFlagsFromString(flag);
}

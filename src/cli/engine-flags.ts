const FLAGS = [
  // V8 counts passing buffers against a small heap's limit, and would collect every few megabytes of input.
  '--heap-growing-percent=400',
  // A write passes through many small functions, which run a sixth faster when compiled as one.
  '--max-inlined-bytecode-size-cumulative=4000',
];

/** For the commands that put many writes through monitors. The library leaves its host's engine alone. */
export async function tuneEngine(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  for (const flag of FLAGS) setFlagsFromString(flag);
}

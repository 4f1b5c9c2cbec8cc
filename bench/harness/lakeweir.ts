import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** The words of an environment variable. */
export function flagsFrom(variable: string): string[] {
  return process.env[variable]?.match(/\S+/g) ?? [];
}

/** Node's arguments for the built `lakeweir` command, with `LAKEWEIR_BENCH_NODE_FLAGS` first. */
export function lakeweirArgs(...args: string[]): string[] {
  return [...flagsFrom('LAKEWEIR_BENCH_NODE_FLAGS'), MAIN, ...args];
}

import type { BigIntStats } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { unlessMissing } from '../lake/durable-files.js';

/** An entry of a Land folder at one moment. */
export interface LandFile {
  readonly name: string;
  readonly path: string;
  readonly bytes: number;
  /** Changes when the file is written to or replaced, and not when it is moved. */
  readonly identity: string;
  /** When it was last written to or moved. Unlike the modification time, no program can set this. */
  readonly changedAtMs: number;
  readonly isFolder: boolean;
  /** Why it can't be taken, when it is no plain file. */
  readonly oddity?: string;
}

export const MAX_NAME_BYTES = 255;
/** With so many under way, the wait for one file's system call is work on another. */
export const FILES_AT_ONCE = 16;

export const folderOddity = (name: string): string =>
  `${name} is a folder. Put its files straight into Land.`;

function oddityOf(name: string, stats: BigIntStats): string | undefined {
  if (stats.isFile()) return undefined;
  if (stats.isDirectory()) return folderOddity(name);
  const kind = stats.isSymbolicLink() ? 'a link, which may lead out of Land' : 'not a plain file';
  return `${name} is ${kind}. Put the file itself into Land.`;
}

const describeStats = (name: string, path: string, stats: BigIntStats): LandFile => ({
  name,
  path,
  bytes: Number(stats.size),
  identity: `${stats.ino}-${stats.size}-${stats.mtimeNs}`,
  changedAtMs: Number(stats.ctimeMs),
  isFolder: stats.isDirectory(),
  oddity: oddityOf(name, stats),
});

/** Undefined when nothing is there. A link is never followed. */
export async function inspectFile(name: string, path: string): Promise<LandFile | undefined> {
  const stats = await unlessMissing(lstat(path, { bigint: true }));
  return stats && describeStats(name, path, stats);
}

export const isUntouched = (before: LandFile, now: LandFile | undefined): boolean =>
  now?.identity === before.identity && now.changedAtMs === before.changedAtMs;

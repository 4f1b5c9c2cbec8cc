import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { codeOf, newerFormat } from '../diagnostics/errors.js';
import { unlessMissing } from '../lake/durable-files.js';
import type { Origin } from './run-record.js';
import type { Progress } from './table-writer.js';

const FORMAT = 1;
const NOTE = 'run.json';
/** A run renews its note several times a second. */
const SILENCE_MS = 30_000;

/** A run under way, as `status` shows it. */
export interface Running extends Origin, Progress {
  readonly startedAt: string;
}

interface Note {
  readonly format: number;
  readonly host: string;
  /** Null once the process has given the run up. */
  readonly pid: number | null;
  readonly renewedAtMs: number;
  readonly running: Running;
}

export interface FoundRun {
  readonly folder: RunFolder;
  readonly running: Running;
  readonly isAlive: boolean;
}

function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/**
 * A run's scratch files, and a note on its progress. Other processes can't look into its
 * transaction, so they read the note. A folder that outlives its run shows that it was cut short.
 */
export class RunFolder {
  readonly path: string;

  private constructor(path: string) {
    this.path = path;
  }

  static async create(tableFolder: string, running: Running): Promise<RunFolder> {
    const folder = new RunFolder(join(tableFolder, randomUUID()));
    await mkdir(folder.path, { recursive: true });
    await folder.renew(running);
    return folder;
  }

  static async findAll(tableFolder: string): Promise<FoundRun[]> {
    const found: FoundRun[] = [];
    const entries = await unlessMissing(readdir(tableFolder, { withFileTypes: true }));
    for (const entry of entries ?? []) {
      if (!entry.isDirectory()) continue;
      const folder = new RunFolder(join(tableFolder, entry.name));
      const text = await unlessMissing(readFile(join(folder.path, NOTE), 'utf8'));
      if (!text) continue;
      const { format, host, pid, renewedAtMs, running }: Note = JSON.parse(text);
      if (format !== FORMAT) throw newerFormat(folder.path);
      const isRecent = Date.now() - renewedAtMs < SILENCE_MS;
      const isAlive = pid !== null && isRecent && (host !== hostname() || processExists(pid));
      found.push({ folder, running, isAlive });
    }
    return found;
  }

  renew(running: Running): Promise<void> {
    return this.#write(running, process.pid);
  }

  /** Leaves it to the next recovery to find out how the run ended, and to say so. */
  abandon(running: Running): Promise<void> {
    return this.#write(running, null);
  }

  remove(): Promise<void> {
    return rm(this.path, { recursive: true, force: true });
  }

  async #write(running: Running, pid: number | null): Promise<void> {
    const note: Note = { format: FORMAT, host: hostname(), pid, renewedAtMs: Date.now(), running };
    const path = join(this.path, NOTE);
    await writeFile(`${path}.new`, JSON.stringify(note));
    await rename(`${path}.new`, path);
  }
}

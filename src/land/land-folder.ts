import { randomUUID } from 'node:crypto';
import { constants, mkdirSync, watch } from 'node:fs';
import { copyFile, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { codeOf, LakeweirError } from '../diagnostics/errors.js';
import { flush, makeFolder, unlessMissing } from '../lake/durable-files.js';
import { ingestedFolder, landFolder } from '../lake/lake-folders.js';
import { mapFew } from '../time/map-few.js';
import { Turns } from '../time/turns.js';
import type { Land } from './land.js';
import { FILES_AT_ONCE, inspectFile, type LandFile } from './land-file.js';

/**
 * Lakeweir's own folders inside Land, where a move is atomic even if Land is a mount.
 * `.copying` and `.delivered` hold what `ingest` brings, before and after all of it is there.
 * `.claimed` holds a batch's files around its commit. `.replaced` keeps files that lost their name.
 */
type WorkFolder = '.copying' | '.delivered' | '.claimed' | '.replaced';

/** Between two file systems. All such moves into a folder share one draft. */
async function moveByCopy(file: LandFile, target: string): Promise<void> {
  const draft = join(dirname(target), '.archiving');
  await rm(draft, { force: true });
  await copyFile(file.path, draft);
  await flush(draft);
  await rename(draft, target);
  await flush(dirname(target));
  await rm(file.path);
}

/** Land and Ingested in the data folder. */
export class LandFolder implements Land {
  readonly path: string;
  readonly ingestedPath: string;
  readonly #copies = new Turns();

  constructor(dataFolder: string, entity: string) {
    this.path = resolve(landFolder(dataFolder, entity));
    this.ingestedPath = resolve(ingestedFolder(dataFolder, entity));
  }

  find(name: string): Promise<LandFile | undefined> {
    return inspectFile(name, join(this.path, name));
  }

  async names(): Promise<string[]> {
    return (await unlessMissing(readdir(this.path))) ?? [];
  }

  async list(accepts: (name: string) => boolean): Promise<LandFile[]> {
    const names = (await this.names()).filter(accepts);
    const files = await Promise.all(names.map((name) => this.find(name)));
    return files.flatMap((file, index) => file ?? this.#unnameable(names[index]!));
  }

  watch(onChange: () => void): { close(): void } | undefined {
    try {
      mkdirSync(this.path, { recursive: true });
      return watch(this.path, onChange).on('error', onChange);
    } catch {
      return undefined;
    }
  }

  async fetch(): Promise<void> {}

  inspectAgain({ name, path }: LandFile): Promise<LandFile | undefined> {
    return inspectFile(name, path);
  }

  async copyIn(source: LandFile): Promise<string> {
    const path = join(await this.#makeWork('.copying'), source.name);
    await copyFile(source.path, path, constants.COPYFILE_FICLONE);
    await flush(path);
    return (await inspectFile(source.name, path))!.identity;
  }

  async finishDelivery({ isWhole = false } = {}): Promise<void> {
    const copying = await this.#checked('.copying');
    const delivered = await this.#checked('.delivered');
    if (isWhole) {
      await flush(copying);
      await rename(copying, delivered);
      await flush(this.path);
    }
    await rm(copying, { recursive: true, force: true });
    const files = await this.#listWork('.delivered');
    if (!files) return;
    for (const file of files) await this.#moveIn(file);
    await rmdir(delivered);
    await flush(this.path);
  }

  async claim(files: readonly LandFile[]): Promise<boolean> {
    const claimed = await this.#makeWork('.claimed');
    const claim = async ({ name, path, identity }: LandFile): Promise<boolean> => {
      await unlessMissing(rename(path, join(claimed, name)));
      return (await inspectFile(name, join(claimed, name)))?.identity === identity;
    };
    if ((await mapFew(files, claim, FILES_AT_ONCE)).includes(false)) return false;
    await Promise.all([flush(claimed), flush(this.path)]);
    return true;
  }

  async releaseClaims(archivedAs: (file: LandFile) => string | undefined): Promise<void> {
    const claimed = await this.#listWork('.claimed');
    if (!claimed) return;
    const moves: { file: LandFile; target: string }[] = [];
    for (const file of claimed) {
      const place = archivedAs(file);
      if (place === undefined) await this.#moveIn(file);
      else moves.push({ file, target: join(this.ingestedPath, place) });
    }
    const touched = new Set(moves.map(({ target }) => dirname(target)));
    for (const folder of touched) await makeFolder(folder);
    await mapFew(moves, ({ file, target }) => this.#archive(file, target), FILES_AT_ONCE);
    await Promise.all([...touched, this.path].map(flush));
    await rmdir(join(this.path, '.claimed'));
  }

  isFree(place: string): Promise<boolean> {
    return inspectFile(place, join(this.ingestedPath, place)).then(
      (file) => !file,
      (error) => {
        // A file has the name of the batch's folder.
        if (codeOf(error) === 'ENOTDIR') return false;
        throw error;
      },
    );
  }

  async copyOut(name: string, archivedAs: string | null, to: string): Promise<boolean> {
    const from = archivedAs === null ? join(this.path, name) : join(this.ingestedPath, archivedAs);
    const original = await inspectFile(name, from);
    if (!original || original.oddity) return false;
    await copyFile(from, to, constants.COPYFILE_FICLONE);
    return true;
  }

  async setAside(file: LandFile): Promise<void> {
    const folder = join(await this.#makeWork('.replaced'), randomUUID());
    await makeFolder(folder);
    await rename(file.path, join(folder, file.name));
    await flush(folder);
  }

  async #makeWork(folder: WorkFolder): Promise<string> {
    const path = await this.#checked(folder);
    await makeFolder(path);
    return path;
  }

  /** Undefined when the folder doesn't exist. */
  async #listWork(folder: WorkFolder): Promise<LandFile[] | undefined> {
    const path = await this.#checked(folder);
    const names = await unlessMissing(readdir(path));
    if (!names) return undefined;
    const files = await Promise.all(names.map((name) => inspectFile(name, join(path, name))));
    return files.filter((file) => file !== undefined);
  }

  /** Moves a file from a work folder into Land. If a newer file has its name, that one stays. */
  async #moveIn(file: LandFile): Promise<void> {
    if (await this.find(file.name)) await this.setAside(file);
    else await rename(file.path, join(this.path, file.name));
  }

  async #archive(file: LandFile, target: string): Promise<void> {
    try {
      await rename(file.path, target);
    } catch (error) {
      if (codeOf(error) !== 'EXDEV') throw error;
      await this.#copies.take(() => moveByCopy(file, target));
    }
  }

  /** Producers can write here, and a link in a work folder's place would lead the moves astray. */
  async #checked(folder: WorkFolder): Promise<string> {
    const path = join(this.path, folder);
    const found = await this.find(folder);
    if (found && !found.isFolder) {
      throw new LakeweirError(`${path} is not a folder, and Lakeweir needs that name. Remove it.`);
    }
    return path;
  }

  /** A name that isn't UTF-8 is listed, but can't be opened. Any other missing file has just left. */
  #unnameable(name: string): LandFile[] {
    if (!name.includes('\uFFFD')) return [];
    const oddity = `The name ${name} is not UTF-8. Rename the file.`;
    const path = join(this.path, name);
    return [{ name, path, bytes: 0, identity: '', changedAtMs: 0, isFolder: false, oddity }];
  }
}

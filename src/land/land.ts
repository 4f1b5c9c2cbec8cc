import type { LandFile } from './land-file.js';

/** An entity's Land and Ingested, in folders or in a bucket. Only the holder of the entity's lock may move files. */
export interface Land {
  /** Where they are, as users write it. */
  readonly path: string;
  readonly ingestedPath: string;

  find(name: string): Promise<LandFile | undefined>;
  names(): Promise<string[]>;
  list(accepts: (name: string) => boolean): Promise<LandFile[]>;
  /** Calls back on changes, as far as they are told. Rescans find the rest. */
  watch(onChange: () => void): { close(): void } | undefined;
  /** Makes the files readable at their paths until the session ends. One that has changed may be missing. */
  fetch(files: readonly LandFile[]): Promise<void>;
  /** What is in a file's place now. A dry run also asks this of files outside Land. */
  inspectAgain(file: LandFile): Promise<LandFile | undefined>;

  /** Copies a file to where no watcher sees it, and resolves the identity that it will have in Land. */
  copyIn(source: LandFile): Promise<string>;
  /** Moves all the files that `ingest` copied into Land, or none if it didn't copy them all. */
  finishDelivery(options?: { isWhole?: boolean }): Promise<void>;
  /** Keeps a file that loses its name in `.replaced`. */
  setAside(file: LandFile): Promise<void>;

  /** Puts files out of their producer's reach. False when one is not the file that was read. */
  claim(files: readonly LandFile[]): Promise<boolean>;
  /** Moves each claimed file to its place in Ingested or, when it has none, back into Land. */
  releaseClaims(archivedAs: (file: LandFile) => string | undefined): Promise<void>;
  /** Whether a file can go to this place in Ingested. */
  isFree(place: string): Promise<boolean>;
  /** Copies a file of Ingested or, without a place there, of Land. False when it is gone. */
  copyOut(name: string, archivedAs: string | null, to: string): Promise<boolean>;
}

/** A place in Ingested that no file has: the file's name, or else that within the batch's folder. */
export async function freePlace(land: Land, name: string, batch: number): Promise<string> {
  for (let attempt = 0; ; attempt++) {
    const folder = attempt === 1 ? `batch-${batch}` : `batch-${batch}-${attempt}`;
    const place = attempt === 0 ? name : `${folder}/${name}`;
    if (await land.isFree(place)) return place;
  }
}

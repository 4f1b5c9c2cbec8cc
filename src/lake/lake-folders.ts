import { join } from 'node:path';
import { LocalStorage } from './local-storage.js';
import type { Storage } from './storage.js';

export const landFolder = (dataFolder: string, entity: string): string =>
  join(dataFolder, 'lake', 'SDL', 'Land', entity);

export const ingestedFolder = (dataFolder: string, entity: string): string =>
  join(dataFolder, 'lake', 'SDL', 'Ingested', entity);

export const stageStorage = (dataFolder: string, entity: string): Storage =>
  new LocalStorage(join(dataFolder, 'lake', 'FDL', 'Stage', entity));

/** For the holder of the entity's lock, who empties it before and after the work. */
export const scratchFolderOf = (dataFolder: string, entity: string): string =>
  join(dataFolder, 'tmp', `entity-${entity}`);

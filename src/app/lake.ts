import { join } from 'node:path';
import { scratchFolderOf, stageStorage } from '../lake/lake-folders.js';
import { Bucket, OWN_FOLDER } from '../lake/s3/bucket.js';
import { tryLease } from '../lake/s3/bucket-lease.js';
import { BucketStorage } from '../lake/s3/bucket-storage.js';
import type { Storage } from '../lake/storage.js';
import { BucketLand } from '../land/bucket-land.js';
import { BucketRequests } from '../land/bucket-requests.js';
import { fingerprint } from '../land/fingerprints.js';
import { LandFolder } from '../land/land-folder.js';
import { LocalRequests, RequestFile } from '../land/requests.js';
import type { Site } from '../land/site.js';
import { tryLock } from '../log/process-lock.js';
import { s3Options } from './s3-options.js';
import type { Workspace } from './workspace.js';

/** Each look at a lease is a request. */
const BUSY_PAUSE_MS = 200;

const buckets = new WeakMap<Workspace, Bucket>();

/** Undefined when the lake is in the data folder. */
export function bucketOf(workspace: Workspace): Bucket | undefined {
  const { lake } = workspace.topology;
  if (lake && !buckets.has(workspace))
    buckets.set(workspace, new Bucket(s3Options(lake, process.env)));
  return buckets.get(workspace);
}

export function storageOf(workspace: Workspace, entity: string): Storage {
  const bucket = bucketOf(workspace);
  if (!bucket) return stageStorage(workspace.dataFolder, entity);
  const { bucketUrl, prefix } = bucket.client.options;
  const cache = join(
    workspace.dataFolder,
    'cache',
    `stage-${entity}-${fingerprint(bucketUrl, prefix)}`,
  );
  return new BucketStorage(bucket, `FDL/Stage/${entity}`, cache);
}

export function landOf(
  workspace: Workspace,
  entity: string,
): Pick<Site, 'folder' | 'requests' | 'tryLock'> {
  const { dataFolder, clock } = workspace;
  const lockHere = async (): Promise<(() => void) | undefined> =>
    tryLock(dataFolder, `entity.${entity}`);
  const bucket = bucketOf(workspace);
  if (!bucket) {
    const requests = new RequestFile(new LocalRequests(dataFolder, entity));
    return { folder: new LandFolder(dataFolder, entity), requests, tryLock: lockHere };
  }
  return {
    folder: new BucketLand(bucket, entity, join(scratchFolderOf(dataFolder, entity), 'land')),
    requests: new RequestFile(new BucketRequests(bucket, entity)),
    // The lock on this machine guards the scratch folder, and the lease guards the bucket.
    async tryLock() {
      const unlock = await lockHere();
      if (!unlock) return undefined;
      const endLease = await tryLease(bucket, `${OWN_FOLDER}/${entity}/lease`).catch((error) => {
        unlock();
        throw error;
      });
      if (endLease) return () => endLease().finally(unlock);
      unlock();
      await clock.sleep(BUSY_PAUSE_MS);
      return undefined;
    },
  };
}

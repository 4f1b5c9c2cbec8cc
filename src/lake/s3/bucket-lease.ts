import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Bucket } from './bucket.js';

const LEASE_MS = 20_000;
const RENEWALS_PER_LEASE = 5;
const FREE = Buffer.from('free');

/**
 * Takes a lock that machines share, and resolves how to release it; undefined while another has it.
 * A holder that falls silent loses it, and may not know. So it only spares wasted work: each write
 * under it must be safe without it.
 */
export async function tryLease(
  bucket: Bucket,
  key: string,
  leaseMs = LEASE_MS,
): Promise<(() => Promise<void>) | undefined> {
  // New bytes each time, since a store may derive the ETag from them.
  const hold = (etag: string | undefined): Promise<string | undefined> =>
    bucket.swap(key, etag, Buffer.from(`held ${randomUUID()}`));
  const found = await bucket.get(key);
  const isFree = !found || found.body.equals(FREE) || found.ageMs > leaseMs;
  let etag = isFree ? await hold(found?.etag) : undefined;
  if (!etag) return undefined;

  const released = new AbortController();
  const renew = async (): Promise<void> => {
    const options = { signal: released.signal };
    while (etag && (await delay(leaseMs / RENEWALS_PER_LEASE, true, options).catch(() => false))) {
      etag = await hold(etag).catch(() => etag);
    }
  };
  const renewing = renew();
  return async () => {
    released.abort();
    await renewing;
    // If this fails, the lease runs out.
    if (etag) await bucket.swap(key, etag, FREE).catch(() => {});
  };
}

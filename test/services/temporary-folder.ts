import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const create = (name: string): Promise<string> => mkdtemp(join(tmpdir(), `lakeweir-${name}-`));
const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

/** Gives `use` a temporary folder, which goes when it has finished. */
export async function withTemporaryFolder<T>(
  name: string,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = await create(name);
  return use(folder).finally(() => remove(folder));
}

/** Gives `start` a temporary folder, which goes when the service stops or fails to start. */
export async function startInTemporaryFolder<Service extends { stop(): Promise<void> }>(
  name: string,
  start: (folder: string) => Promise<Service>,
): Promise<Service> {
  const folder = await create(name);
  try {
    const service = await start(folder);
    return { ...service, stop: () => service.stop().finally(() => remove(folder)) };
  } catch (error) {
    await remove(folder);
    throw error;
  }
}

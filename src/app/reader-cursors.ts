import type { Cursor } from '../lake/stage-view.js';
import { entityFeeds } from '../topology/flows.js';
import type { Workspace } from './workspace.js';

/** Where the readers of one kind stand in an entity's Stage. It loads its code only if there are any. */
type Readers = (workspace: Workspace, entity: string) => Promise<Cursor[]>;

const localTables: Readers = async (workspace, entity) => {
  const cursors: Cursor[] = [];
  for (const { name, source } of workspace.topology.localTables.values()) {
    if (source !== entity) continue;
    const { cursorOf } = await import('../populate/status.js');
    const { siteOf } = await import('./local-table-sites.js');
    cursors.push(await cursorOf(siteOf(workspace, name)));
  }
  return cursors;
};

const fedTables: Readers = async (workspace, entity) => {
  const feeds = entityFeeds(workspace.topology).filter((feed) => feed.entity.name === entity);
  if (feeds.length === 0) return [];
  const { publishedCursor } = await import('../bridge/publishing/published-state.js');
  const topics = await workspace.topics();
  return Promise.all(feeds.map((feed) => publishedCursor(topics, feed)));
};

const KINDS_OF_READER: readonly Readers[] = [localTables, fedTables];

/**
 * Every reader's position, for a sweep. One that has read nothing is at `seq` 0. It rejects when a
 * position can't be had, and then nothing may be swept.
 */
export async function readerCursors(workspace: Workspace, entity: string): Promise<Cursor[]> {
  return (await Promise.all(KINDS_OF_READER.map((readers) => readers(workspace, entity)))).flat();
}

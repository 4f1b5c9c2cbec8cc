import type { Operation } from '../events/populate-events.js';
import type { Cursor } from '../lake/stage-view.js';

/** Format 1 is read as it is. Its cursors have no `origin`. */
export const STORE_FORMAT = 2;
const NEVER_INSERTED = '1990-01-01T00:00:00.000Z';

/** What one populate put on a table. A clear only chooses which layer is on top. */
export interface Layer {
  /** The `_inserted_at` of its rows. It also names the layer. */
  readonly insertedAtMs: number;
  /** The layer that it was put on. */
  readonly belowMs?: number | undefined;
  readonly cursor: Cursor;
  /** For a history: it changed no row with this `_seq` or a lower one. */
  readonly fromSeq: number;
  /** For current rows: it rewrote them all. */
  readonly replaced: boolean;
}

/** Who asks for a run. */
export interface Origin {
  readonly operation: Operation;
  /** A table applies each id once. */
  readonly id: string;
  readonly requestedBy: 'user' | 'request' | 'trigger';
}

/** A committed run, and the table's state after it. Stored in the transaction of its rows. */
export interface Run extends Origin {
  /** Names the table that it ran on, as a rebuilt table is another one. */
  readonly mark: string;
  readonly startedAtMs: number;
  /** Rises strictly from run to run. */
  readonly committedAtMs: number;
  readonly inserted: number;
  readonly removed: number;
  readonly after?: string | undefined;
  /** Absent while no populate stands. */
  readonly top?: Layer | undefined;
  readonly paused: boolean;
}

export const lastInsertedAt = (top: Layer | undefined): string =>
  top ? new Date(top.insertedAtMs).toISOString() : NEVER_INSERTED;

import { defineEvent, withOptionalId } from './event-type.js';

export type Operation = 'populate' | 'clear';

const request = defineEvent(
  {
    name: 'Command',
    topic: 'commands',
    doc: 'Asks for a populate or a clear. Its `_id` comes back as `requestId`, and is applied once.',
  },
  {
    operation: ['string', 'populate or clear.'],
    localTable: ['string', 'The local table. Use it as the key too, to keep requests in order.'],
    upTo: ['long?', "For a populate: a status's upTo. Without it, all that is new is copied."],
    after: ['string?', 'For a clear: an instant with an offset, like 2026-03-04T08:00:00.000Z.'],
  },
);

/** A request without an `_id` is given one from its place in the topic. */
export const commandEvent = withOptionalId(request);

const RUN_FIELDS = {
  status: ['string', 'started, progress, completed or failed.'],
  requestId: ['string', "The same in all of a run's events: for a request, its `_id`."],
  localTable: ['string', 'The local table.'],
  requestedBy: ['string', 'user, request or trigger.'],
  at: ['timestamp', 'When it happened. For completed, when the run committed.'],
  inserted: ['long?', 'Rows written: so far for progress, in all for completed.'],
  total: ['long?', 'For progress: the rows to write. It may fall, as it starts as an upper bound.'],
  removed: ['long?', 'For completed: rows deleted. One that a newer row replaced is not counted.'],
  upTo: ['long?', "For completed: the table's position in Stage."],
  lastInsertedAt: ['timestamp?', 'For completed: `_inserted_at` of the last run that stands.'],
  after: ['timestamp?', 'For a completed clear: the time that the table was taken back to.'],
  reason: ['string?', 'For failed: the cause and the remedy. The table is unchanged.'],
} as const;

export const runEvents = {
  populate: defineEvent(
    { name: 'Populate', topic: 'populate', doc: 'A step of a populate.' },
    RUN_FIELDS,
  ),
  clear: defineEvent({ name: 'Clear', topic: 'clear', doc: 'A step of a clear.' }, RUN_FIELDS),
};

export const runAuditEvent = defineEvent(
  { name: 'LocalTableRun', topic: 'audit', doc: 'How a populate or a clear ended.' },
  { kind: ['string', 'populate or clear.'], ...RUN_FIELDS },
);

export type Command = typeof commandEvent.value;
export type RunEvent = typeof runEvents.populate.value;

export const populateEvents = [commandEvent, runEvents.populate, runEvents.clear, runAuditEvent];

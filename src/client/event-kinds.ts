import { type DeadLetter, deadLetterEvent } from '../events/dead-letter.js';
import type { EventType } from '../events/event-type.js';
import { type Diqm, type Dpqm, diqmEvent, dpqmEvent, landEvent } from '../events/land-events.js';
import {
  commandEvent,
  type RunEvent,
  runAuditEvent,
  runEvents,
} from '../events/populate-events.js';

export type { DeadLetter, Diqm, Dpqm, RunEvent };

/** An outside producer need not give an `_id`. */
type FromOutside<Event> = Omit<Event, '_id'> & { readonly _id: string | null };

export type Announcement = FromOutside<typeof landEvent.value>;
export type Command = FromOutside<typeof commandEvent.value>;
export type LocalTableRun = typeof runAuditEvent.value;

/** What `events` can read, and each kind's objects. */
export interface Events {
  readonly land: Announcement;
  readonly commands: Command;
  readonly populate: RunEvent;
  readonly clear: RunEvent;
  readonly 'dead-letters': DeadLetter;
  readonly 'audit.diqm': Diqm;
  readonly 'audit.dpqm': Dpqm;
  readonly 'audit.runs': LocalTableRun;
}

type Source<Value> = EventType<Value> & { readonly kinds?: readonly string[] };

/** `kinds` picks from a topic that holds several kinds of event. */
export const EVENT_KINDS: { readonly [Kind in keyof Events]: Source<Events[Kind]> } = {
  land: landEvent,
  commands: commandEvent,
  populate: runEvents.populate,
  clear: runEvents.clear,
  'dead-letters': deadLetterEvent,
  'audit.diqm': { ...diqmEvent, kinds: ['DIQM'] },
  'audit.dpqm': { ...dpqmEvent, kinds: ['DPQM'] },
  'audit.runs': { ...runAuditEvent, kinds: ['populate', 'clear'] },
};

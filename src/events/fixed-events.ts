import { deadLetterEvent } from './dead-letter.js';
import type { EventType } from './event-type.js';
import { landEvents } from './land-events.js';
import { populateEvents } from './populate-events.js';

/** Every event whose fields don't come from a topology. Each has its `.avsc` in schemas/. */
export const FIXED_EVENTS: readonly EventType<unknown>[] = [
  deadLetterEvent,
  ...landEvents,
  ...populateEvents,
];

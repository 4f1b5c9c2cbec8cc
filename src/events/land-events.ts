import type { EventType } from './event-type.js';

export const landEvents: readonly EventType<unknown>[] = [];

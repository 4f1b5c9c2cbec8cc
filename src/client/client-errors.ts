import { LakeweirError } from '../diagnostics/errors.js';
import { withFullStop } from '../diagnostics/wording.js';
import type { RunEvent } from './event-kinds.js';

/** Too much is waiting to be sent. The write was not taken. */
export class BufferFullError extends LakeweirError {}

export type WriteOutcome = 'not-stored' | 'unknown';

/** A write was not acknowledged. It is not retried any further. */
export class WriteError extends LakeweirError {
  /** `not-stored` is safe to write again. With `unknown`, that may make a duplicate. */
  readonly outcome: WriteOutcome;

  constructor(message: string, outcome: WriteOutcome, cause: unknown) {
    super(message, { cause });
    this.outcome = outcome;
  }
}

/** `writeAll` stopped early. Its `cause` is a BadDataError, a WriteError or the source's own error. */
export class WriteAllError extends LakeweirError {
  /** This many, from the first, are durable. */
  readonly stored: number;
  /** Of those after them. */
  readonly outcome: WriteOutcome;

  constructor(message: string, stored: number, cause: unknown) {
    super(message, { cause });
    this.stored = stored;
    this.outcome = cause instanceof WriteError ? cause.outcome : 'not-stored';
  }
}

/** A record does not fit its topic's shape, or was lost to retention before the group read it. */
export class UnreadableRecordError extends LakeweirError {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly reason: string;

  constructor(topic: string, partition: number, offset: number, reason: string) {
    super(
      `${topic} partition ${partition} offset ${offset}: ${withFullStop(reason)} ` +
        'The group stays before it. To go on past such records, give the option onUnreadable.',
    );
    this.topic = topic;
    this.partition = partition;
    this.offset = offset;
    this.reason = reason;
  }
}

/** A worker took a request for a populate or a clear, and it failed or was refused. */
export class RunFailedError extends LakeweirError {
  readonly event: RunEvent;

  constructor(event: RunEvent) {
    super(event.reason ?? `The run on ${event.localTable} failed.`);
    this.event = event;
  }
}

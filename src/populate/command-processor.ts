import { BadDataError, LakeweirError, messageOf, OutageError } from '../diagnostics/errors.js';
import type { Logger } from '../diagnostics/logger.js';
import { quoted } from '../diagnostics/wording.js';
import type { EventReader } from '../events/event-codec.js';
import { type Command, commandEvent, type Operation } from '../events/populate-events.js';
import type { Topics } from '../events/topics.js';
import type { Topic } from '../log/event-log.js';
import { Outbox } from '../log/outbox.js';
import { type Batch, RecordCursor } from '../log/record-cursor.js';
import type { Processor } from '../log/run-task.js';
import type { Clock } from '../time/clock.js';
import { clear } from './clear.js';
import { populate } from './populate.js';
import { addStep, failedStep } from './run-events.js';
import type { Site } from './site.js';

const NAME = /^\P{Cc}{1,200}$/u;

export interface CommandSetting {
  readonly topics: Topics;
  readonly input: Topic;
  readonly partition: number;
  /** Throws for a name that the topology lacks. */
  readonly siteOf: (localTable: string) => Site;
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** Carries out the requests of one partition of `commands`, one at a time. */
export class CommandProcessor implements Processor {
  readonly outbox = new Outbox();
  readonly restMs = Number.POSITIVE_INFINITY;
  readonly #setting: CommandSetting;
  readonly #reader: EventReader<Command>;

  constructor(setting: CommandSetting) {
    this.#setting = setting;
    this.#reader = setting.topics.eventReader(commandEvent);
  }

  async apply(batch: Batch): Promise<void> {
    const { topics, input, partition } = this.#setting;
    for (const record = new RecordCursor(batch); record.next();) {
      let command: Command;
      try {
        command = await this.#read(record);
      } catch (error) {
        if (!(error instanceof BadDataError)) throw error;
        (await topics.deadLetters()).addRecord(
          this.outbox,
          input,
          partition,
          record,
          error.message,
        );
        continue;
      }
      await this.#answer(command);
    }
  }

  async #read(record: RecordCursor): Promise<Command> {
    const { input, partition } = this.#setting;
    const command = await this.#reader.read(record);
    const { operation, localTable } = command;
    if (operation !== 'populate' && operation !== 'clear') {
      throw new BadDataError(`the operation ${quoted(operation)} is neither populate nor clear`);
    }
    // The time tells the record from one at the same offset of an earlier log.
    const _id = command._id ?? `${input.name}-${partition}-${record.offset}-${record.timeMs}`;
    if (!NAME.test(_id) || !NAME.test(localTable)) {
      throw new BadDataError('_id and localTable must each be 1 to 200 printable characters');
    }
    return { ...command, _id };
  }

  /** An outage rejects, so that the request comes again. Any other failure is its answer. */
  async #answer({ _id: id, localTable, upTo, after, ...command }: Command): Promise<void> {
    const { topics, siteOf, signal, clock, logger } = this.#setting;
    const origin = {
      operation: command.operation as Operation,
      id,
      requestedBy: 'request' as const,
    };
    try {
      const site = siteOf(localTable);
      if (origin.operation === 'populate') {
        if (after !== null) throw new LakeweirError('A populate takes upTo, not after.');
        await populate(site, { ...origin, upTo: upTo ?? undefined }, { signal });
      } else {
        if (after === null || upTo !== null) throw new LakeweirError('A clear takes after alone.');
        await clear(site, { ...origin, after }, { signal });
      }
      logger.info({ localTable, requestId: id }, `Completed a ${origin.operation}`);
    } catch (error) {
      if (error instanceof OutageError) throw error;
      logger.error({ localTable, requestId: id }, messageOf(error));
      await addStep(
        topics,
        this.outbox,
        failedStep(localTable, origin, messageOf(error), clock.now()),
      );
    }
  }
}

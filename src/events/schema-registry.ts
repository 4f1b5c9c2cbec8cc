import type { SchemaRegistry as ConfluentClient } from '@kafkajs/confluent-schema-registry';
import { LakeweirError, messageOf, OutageError } from '../diagnostics/errors.js';
import { withoutSecrets } from '../diagnostics/wording.js';
import type { Clock } from '../time/clock.js';
import { within } from '../time/waiting.js';
import type { WriterField } from './avro-schema.js';
import type { AvroRecordSchema } from './row-shape.js';

export interface SchemaRegistry {
  register(subject: string, schema: AvroRecordSchema): Promise<number>;
  /** A schema's fields, or the reason why the id is of no use. Rejects when the registry is away. */
  find(id: number): Promise<WriterField[] | string>;
}

/** The client's `register` also rewrites a subject's compatibility level, which is not ours to set. */
interface ClientInternals {
  readonly api: {
    readonly Subject: {
      register(request: { subject: string; body: object }): Promise<{ data(): { id: number } }>;
    };
  };
}

const TIMEOUT_MS = 8000;

const statusOf = (error: unknown): number | undefined => (error as { status?: number }).status;

/** The client words a failure so when the answer was not the registry's own, as from a proxy. */
const isRegistrysAnswer = (error: unknown): boolean => !messageOf(error).includes('Error, status');

export class ConfluentRegistry implements SchemaRegistry {
  readonly #url: string;
  readonly #clock: Clock;
  #client: Promise<ConfluentClient> | undefined;

  constructor(url: string, clock: Clock) {
    this.#url = url;
    this.#clock = clock;
  }

  async register(subject: string, schema: AvroRecordSchema): Promise<number> {
    const body = { schema: JSON.stringify(schema) };
    try {
      const response = await this.#ask((client) =>
        (client as unknown as ClientInternals).api.Subject.register({ subject, body }),
      );
      return response.data().id;
    } catch (error) {
      if (statusOf(error) !== 409 && statusOf(error) !== 422) throw this.#outage(error);
      throw new LakeweirError(
        `The schema registry refused the schema of ${subject}: ${messageOf(error)}. ` +
          "Undo the change to the columns, or relax that subject's compatibility level.",
      );
    }
  }

  async find(id: number): Promise<WriterField[] | string> {
    const { writerFields } = await import('./avro-schema.js');
    const unknown = `schema id ${id} is not in the registry`;
    if (id <= 0) return unknown;
    try {
      const schema = await this.#ask((client) => client.getSchema(id));
      return writerFields(schema) ?? `schema id ${id} is not an Avro record`;
    } catch (error) {
      if (statusOf(error) === 404 && isRegistrysAnswer(error)) return unknown;
      const isUnparsable = (error as Error).name.startsWith('ConfluentSchemaRegistry');
      if (isUnparsable) return `schema id ${id} can't be used: ${messageOf(error)}`;
      throw this.#outage(error);
    }
  }

  async #ask<T>(request: (client: ConfluentClient) => Promise<T>): Promise<T> {
    this.#client ??= this.#createClient();
    const answer = await within(request(await this.#client), TIMEOUT_MS, this.#clock);
    if (answer === undefined) throw new Error(`no answer in ${TIMEOUT_MS / 1000} seconds`);
    return answer;
  }

  async #createClient(): Promise<ConfluentClient> {
    const { SchemaRegistry: Client, SchemaType } = await import(
      '@kafkajs/confluent-schema-registry'
    );
    const { SCHEMA_OPTIONS } = await import('./avro-schema.js');
    const { username, password } = new URL(this.#url);
    const auth = username
      ? { username: decodeURIComponent(username), password: decodeURIComponent(password) }
      : undefined;
    const host = withoutSecrets(this.#url);
    return new Client({ host, auth }, { [SchemaType.AVRO]: SCHEMA_OPTIONS });
  }

  #outage(cause: unknown): OutageError {
    const reason = messageOf(cause).replace(
      /^Confluent_Schema_Registry - (Error, status 400: )?/,
      '',
    );
    return new OutageError(
      `Can't use the schema registry at ${withoutSecrets(this.#url)}: ${reason.slice(0, 200)}.`,
    );
  }
}

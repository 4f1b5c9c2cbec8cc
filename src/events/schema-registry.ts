import { createRequire } from 'node:module';
import type { SecureContext } from 'node:tls';
import type { SchemaRegistryAPIClientArgs } from '@kafkajs/confluent-schema-registry/dist/api/index.js';
import { LakeweirError, messageOf, OutageError } from '../diagnostics/errors.js';
import type { Secret } from '../diagnostics/secret.js';
import { tlsFault } from '../diagnostics/tls-faults.js';
import type { Clock } from '../time/clock.js';
import { within } from '../time/waiting.js';
import type { WriterField } from './avro-schema.js';
import type { AvroRecordSchema } from './row-shape.js';

export interface SchemaRegistry {
  /** Absent where schemas can only be read, so that records are written as JSON. */
  register?(subject: string, schema: AvroRecordSchema): Promise<number>;
  /** The texts of the schemas that a usable one refers to, in the order to parse them, then its own. */
  texts(id: number): Promise<string[]>;
  /** A schema's fields, or the reason why the id is of no use. Rejects when the registry is away. */
  find(id: number): Promise<WriterField[] | string>;
}

export interface RegistryLogin {
  /** The value of the Authorization header. */
  readonly authorization?: Secret | undefined;
  readonly tls?: SecureContext | undefined;
}

interface SchemaAnswer {
  data(): {
    schema: string;
    schemaType?: string;
    references?: { subject: string; version: number }[];
  };
}

/**
 * The requests of @kafkajs/confluent-schema-registry. The class around them is slow to load, for
 * Protobuf and JSON Schema, and its `register` rewrites a subject's compatibility level.
 */
interface Client {
  readonly Schema: { find(request: { id: number }): Promise<SchemaAnswer> };
  readonly Subject: {
    all(): Promise<{ data(): unknown }>;
    version(request: { subject: string; version: number }): Promise<SchemaAnswer>;
    register(request: { subject: string; body: object }): Promise<{ data(): { id: number } }>;
  };
}

const NO_REGISTRY = "its answer is not a registry's";
const REGISTER_PATIENCE_MS = 2000;
const TIMEOUT_MS = 8000;

const statusOf = (error: unknown): number | undefined => (error as { status?: number }).status;

/** The client words a failure so when the answer was not the registry's own, as from a proxy. */
const isRegistrysAnswer = (error: unknown): boolean => !messageOf(error).includes('Error, status');

export class ConfluentRegistry implements SchemaRegistry {
  readonly #url: string;
  readonly #clock: Clock;
  readonly #login: RegistryLogin;
  #turn: Promise<unknown> = Promise.resolve();
  #client: Promise<Client> | undefined;

  constructor(url: string, clock: Clock, login: RegistryLogin = {}) {
    this.#login = login;
    this.#url = url;
    this.#clock = clock;
  }

  /** One at a time, and with retries, since some registries fail registrations that race. */
  register(subject: string, schema: AvroRecordSchema): Promise<number> {
    const registered = this.#turn.then(async () => {
      const startMs = this.#clock.now();
      for (;;) {
        try {
          return await this.#register(subject, schema);
        } catch (error) {
          if (this.#clock.now() - startMs > REGISTER_PATIENCE_MS) throw error;
          await this.#clock.sleep(REGISTER_PATIENCE_MS / 4);
        }
      }
    });
    // After a failure, those behind it fail at once, and a later one starts afresh.
    this.#turn = registered;
    registered.catch(() => {
      if (this.#turn === registered) this.#turn = Promise.resolve();
    });
    return registered;
  }

  async #register(subject: string, schema: AvroRecordSchema): Promise<number> {
    const body = { schema: JSON.stringify(schema) };
    try {
      const response = await this.#ask((client) => client.Subject.register({ subject, body }));
      return response.data().id;
    } catch (error) {
      if (statusOf(error) !== 409 && statusOf(error) !== 422)
        throw this.#fault(error, `write subject ${subject}`);
      throw new LakeweirError(
        `The schema registry refused the schema of ${subject}: ${messageOf(error)}. ` +
          "Undo the change to the columns, or relax that subject's compatibility level.",
      );
    }
  }

  async find(id: number): Promise<WriterField[] | string> {
    const unknown = `schema id ${id} is not in the registry`;
    if (id <= 0) return unknown;
    const found = await this.#fetch(id).catch((error) => {
      if (statusOf(error) === 404 && isRegistrysAnswer(error)) return undefined;
      throw this.#fault(error, `read schema id ${id}`);
    });
    if (!found) return unknown;
    if (!found.isAvro) return `schema id ${id} is not an Avro record`;
    const { writerFields } = await import('./avro-schema.js');
    try {
      return writerFields(found.texts);
    } catch (error) {
      return `schema id ${id} can't be used: ${messageOf(error)}`;
    }
  }

  /** Resolves when a registry is there and accepts the login. */
  async check(): Promise<void> {
    try {
      const subjects = await this.#ask((client) => client.Subject.all());
      if (!Array.isArray(subjects.data())) throw new Error(NO_REGISTRY);
    } catch (error) {
      throw this.#fault(error, 'list subjects');
    }
  }

  async texts(id: number): Promise<string[]> {
    const { texts } = await this.#fetch(id).catch((error) =>
      Promise.reject(this.#fault(error, `read schema id ${id}`)),
    );
    return texts;
  }

  #fetch(id: number): Promise<{ texts: string[]; isAvro: boolean }> {
    return this.#ask(async (client) => {
      const texts = new Set<string>();
      const add = async (answer: SchemaAnswer): Promise<void> => {
        const { schema, references } = answer.data();
        if (typeof schema !== 'string') throw new Error(NO_REGISTRY);
        for (const { subject, version } of references ?? [])
          await add(await client.Subject.version({ subject, version }));
        texts.add(schema);
      };
      const answer = await client.Schema.find({ id });
      await add(answer);
      return { texts: [...texts], isAvro: (answer.data().schemaType ?? 'AVRO') === 'AVRO' };
    });
  }

  async #ask<T>(request: (client: Client) => Promise<T>): Promise<T> {
    this.#client ??= this.#createClient();
    const answer = await within(request(await this.#client), TIMEOUT_MS, this.#clock);
    if (answer === undefined) throw new Error(`no answer in ${TIMEOUT_MS / 1000} seconds`);
    return answer;
  }

  async #createClient(): Promise<Client> {
    const create: (settings: SchemaRegistryAPIClientArgs) => Client = createRequire(
      import.meta.url,
    )('@kafkajs/confluent-schema-registry/dist/api/index.js').default;
    const { authorization, tls: secureContext } = this.#login;
    const headers: Record<string, string> = authorization
      ? { Authorization: authorization.reveal() }
      : {};
    const agent = /^https/i.test(this.#url)
      ? new (await import('node:https')).Agent({ secureContext, rejectUnauthorized: true })
      : undefined;
    return create({
      host: this.#url,
      agent,
      middlewares: [
        () => ({ prepareRequest: async (next) => (await next()).enhance({ headers }) }),
      ],
    });
  }

  /** A refusal's own text is left out, since it may quote the login. */
  #fault(cause: unknown, action: string): Error {
    const registry = `The schema registry at ${this.#url}`;
    if (statusOf(cause) === 401) {
      const refusal = this.#login.authorization ? 'refused the login' : 'wants a login';
      return new LakeweirError(
        `${registry} ${refusal}. Check kafka.schemaRegistry's username and password, or its token.`,
      );
    }
    if (statusOf(cause) === 403) {
      return new LakeweirError(`${registry} does not let this user ${action}. Grant that right.`);
    }
    const reason = messageOf(cause).replace(
      /^Confluent_Schema_Registry - (Error, status 400: )?/,
      '',
    );
    return (
      tlsFault(cause, registry, 'kafka.schemaRegistry.tls') ??
      new OutageError(`Can't use the schema registry at ${this.#url}: ${reason.slice(0, 200)}.`)
    );
  }
}

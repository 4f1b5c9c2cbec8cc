import { BadDataError } from '../diagnostics/errors.js';
import type { WriterField } from './avro-schema.js';
import type { SchemaRegistry } from './schema-registry.js';

/** Producers' schemas, each fetched once and prepared for reading. A look-up is synchronous, like the loop over a batch. */
export class SchemaCache<Prepared> {
  readonly #registry: SchemaRegistry | undefined;
  readonly #prepare: (fields: readonly WriterField[]) => Prepared;
  readonly #prepared = new Map<number, Prepared>();
  readonly #unusable = new Map<number, string>();
  #missingId: number | undefined;
  #lastId: number | undefined;
  #last: Prepared | undefined;

  constructor(
    registry: SchemaRegistry | undefined,
    prepare: (fields: readonly WriterField[]) => Prepared,
  ) {
    this.#registry = registry;
    this.#prepare = prepare;
  }

  /** Undefined until `fetchMissing` has run. Throws a BadDataError for an id that is of no use. */
  get(id: number): Prepared | undefined {
    if (id === this.#lastId) return this.#last;
    const prepared = this.#prepared.get(id);
    if (prepared) {
      this.#lastId = id;
      this.#last = prepared;
      return prepared;
    }
    const reason = this.#unusable.get(id);
    if (reason) throw new BadDataError(reason);
    this.#missingId = id;
    return undefined;
  }

  async fetchMissing(): Promise<void> {
    const id = this.#missingId;
    if (id === undefined) return;
    const fields =
      (await this.#registry?.find(id)) ??
      'the record is Avro, but the topology sets no kafka.schemaRegistry';
    if (typeof fields === 'string') this.#unusable.set(id, fields);
    else this.#prepared.set(id, this.#prepare(fields));
    this.#missingId = undefined;
  }

  /** Call between batches, so that a schema registered since is found. */
  forgetUnusable(): void {
    this.#unusable.clear();
  }
}

/** The library's contract. It imports only types, so that users compile against little else. */
import type { Observable } from 'rxjs';
import type { UnreadableRecordError } from './client-errors.js';
import type { Events, RunEvent } from './event-kinds.js';

/** A long is a bigint. A decimal, a date and a timestamp are strings, as Lakeweir prints them. */
export type Value = string | number | bigint | boolean;

/** What `lakeweir types` fills in for a topology. As it stands, it allows any names. */
export interface TopologyTypes {
  readonly writes: Record<string, object>;
  readonly tuples: Record<string, object>;
  readonly expired: Record<string, object>;
  readonly entity: string;
  readonly localTable: string;
}

export type AnyTuple = { readonly _id: string } & Readonly<Record<string, Value | null>>;

export interface ExpiredFields {
  readonly _id: string;
  /** The watched columns that had no value. */
  readonly _missing: readonly string[];
  readonly _reason: string;
}

export interface Untyped extends TopologyTypes {
  readonly tuples: Record<string, AnyTuple>;
  readonly expired: Record<string, ExpiredFields & Readonly<Record<string, unknown>>>;
}

export interface ConnectOptions {
  /** The topology's file. Default: `LAKEWEIR_TOPOLOGY`, else `lakeweir.yaml`. */
  readonly topology?: string | undefined;
  /** The data folder. Default: `LAKEWEIR_DATA`, else `.lakeweir`. */
  readonly data?: string | undefined;
  /** What to log on standard error. Default: `warn`. */
  readonly logLevel?: 'debug' | 'info' | 'warn' | 'error' | 'silent' | undefined;
  /** How long a batch of writes is retried while Kafka is away. Default: 60,000. */
  readonly writeTimeoutMs?: number | undefined;
}

/** Sends a table's writes in batches, in the order of the calls. */
export interface Writer<Write> {
  /**
   * Resolves once the write is durable, or rejects with a WriteError. Throws at once, having taken
   * nothing, a BadDataError for a bad write and a BufferFullError when too much is waiting.
   */
  write(write: Write): Promise<void>;
  /** Takes writes only as fast as they are stored. Resolves how many, once all are durable. */
  writeAll(writes: Iterable<Write> | AsyncIterable<Write>): Promise<number>;
  /** Resolves when more writes are welcome. */
  room(): Promise<void>;
  /** Resolves once the writes that are waiting now are durable. */
  flush(): Promise<void>;
}

export interface ConsumeOptions {
  /** Consumers with one group name share the records, and go on where the group left off. */
  readonly group: string;
  /** Where a new group begins. Default: `start`. */
  readonly from?: 'start' | 'end' | undefined;
  /** Ends once the records that are waiting now have been delivered. */
  readonly drain?: boolean | undefined;
  /** Ends the stream, after the record in hand. */
  readonly signal?: AbortSignal | undefined;
  /** Gets each record that can't be read, which is then skipped. Without it, the stream fails. */
  readonly onUnreadable?: ((error: UnreadableRecordError) => void) | undefined;
}

export interface Delivery<Item> {
  readonly value: Item;
  /** Says that the record has been handled. Any order will do. */
  readonly ack: () => void;
}

/**
 * A topic's records, at least once. Each loop or subscription is one member of the group.
 * A loop has handled a record, or a batch, when it asks for the next.
 */
export interface RecordStream<Item> extends AsyncIterable<Item> {
  /** Up to 1,000 records at a time, all of one partition. */
  batches(): AsyncIterable<readonly Item[]>;
  /** Runs at most `window` records (default 1,000) ahead of the oldest that lacks its `ack`. */
  observe(options?: { readonly window?: number | undefined }): Observable<Delivery<Item>>;
}

export interface AnnounceOptions {
  /** The date of the file's data, like `2026-03-04`. */
  readonly asOf?: string | undefined;
  readonly mode?: 'end-of-day' | 'intraday' | undefined;
}

export interface RequestOptions {
  /** A request is applied once for each id. Asking again with it gives the first one's result. */
  readonly requestId?: string | undefined;
  /** Stops the waiting, not the run. */
  readonly signal?: AbortSignal | undefined;
  /** Gets the run's `started` and `progress` events. */
  readonly onProgress?: ((event: RunEvent) => void) | undefined;
}

export interface PopulateOptions extends RequestOptions {
  /** A status's `upTo`. Without it, all that is new is copied. */
  readonly upTo?: number | undefined;
}

export interface ClearOptions extends RequestOptions {
  /** Every run that committed after this instant is undone. Text needs an offset. */
  readonly after: Date | string;
}

export interface RunOptions {
  /** Commits and resolves when it aborts, as it does on `close`. */
  readonly signal?: AbortSignal | undefined;
  /** Resolves once all waiting input is processed. */
  readonly drain?: boolean | undefined;
}

/** A connection to one topology's log. */
export interface Lakeweir<Types extends TopologyTypes = Untyped> {
  /** The table's one writer. */
  writer<Table extends keyof Types['writes'] & string>(
    table: Table,
  ): Promise<Writer<Types['writes'][Table]>>;
  tuples<Monitor extends keyof Types['tuples'] & string>(
    monitor: Monitor,
    options: ConsumeOptions,
  ): RecordStream<Types['tuples'][Monitor]>;
  expired<Monitor extends keyof Types['expired'] & string>(
    monitor: Monitor,
    options: ConsumeOptions,
  ): RecordStream<Types['expired'][Monitor]>;
  events<Kind extends keyof Events>(
    kind: Kind,
    options: ConsumeOptions,
  ): RecordStream<Events[Kind]>;
  /** Says that a file in the entity's Land folder is finished. Resolves once that is durable. */
  announce(entity: Types['entity'], file: string, options?: AnnounceOptions): Promise<void>;
  /** Asks a worker, and resolves the `completed` event. Rejects with a RunFailedError if it fails. */
  populate(localTable: Types['localTable'], options?: PopulateOptions): Promise<RunEvent>;
  /** Like `populate`. It asks for no confirmation. */
  clear(localTable: Types['localTable'], options: ClearOptions): Promise<RunEvent>;
  /** Runs the topology's pipelines in this process, as `lakeweir run` does. */
  run(options?: RunOptions): Promise<void>;
  /** Flushes writes, ends streams and runs, and disconnects. Rejects if a waiting write failed. */
  close(): Promise<void>;
}

/** The files of one Stage table. Paths are relative to it, with `/`. Every write is durable. */
export interface Storage {
  /** Where the table is, for messages. */
  readonly location: string;
  /** Undefined when there is no such file. */
  read(path: string): Promise<Buffer | undefined>;
  /**
   * Stores a whole file unless the path is taken, and says whether it did. Of several callers, in
   * any processes, exactly one wins. After a rejection the outcome is unknown.
   */
  create(path: string, bytes: Buffer): Promise<boolean>;
  /** Stores what `write` puts at a local path, whole or not at all, and resolves its size. */
  put(path: string, write: (localPath: string) => Promise<unknown>): Promise<number>;
  /** Where DuckDB can read stored files. */
  localPaths(paths: readonly string[]): Promise<string[]>;
  /** The names at the top of the table. */
  list(): Promise<string[]>;
  /** Does nothing when there is no such file. */
  remove(path: string): Promise<void>;
  /** Frees the space of writes that a crash cut short. A write still under way then rejects. */
  discardUnfinishedWrites(): Promise<void>;
}

/** Some of many rows, in order, for one thread to read. */
export interface Slice {
  /** The slices before it have no more rows than this. */
  readonly rowsBefore: number;
  /** Gives a SELECT of them, which can be run only during the call. */
  read<Result>(use: (select: string) => Promise<Result>): Promise<Result>;
}

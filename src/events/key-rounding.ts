import { ByteReader } from '../bytes/byte-reader.js';
import type { Row } from '../columns/row.js';
import { RANGES } from './avro-values.js';
import type { TableShape } from './table-shapes.js';

/** Moves timestamp keys to the nearest step, so that sensors that nearly agree share a key. */
export class KeyRounding {
  readonly #steps: readonly { readonly column: number; readonly stepMicros: bigint }[];
  readonly #reader = new ByteReader();

  constructor({ columns }: TableShape) {
    this.#steps = columns.flatMap(({ roundMs }, column) =>
      roundMs ? [{ column, stepMicros: BigInt(roundMs) * 1000n }] : [],
    );
  }

  apply(write: Row): void {
    for (const { column, stepMicros } of this.#steps) {
      const { cells } = write;
      const shifted =
        BigInt(this.#reader.open(cells.bytes, write.starts[column]!, write.ends[column]!).long()) +
        stepMicros / 2n;
      let rounded = shifted - (((shifted % stepMicros) + stepMicros) % stepMicros);
      if (rounded > RANGES.timestamp[1]) rounded -= stepMicros;
      if (rounded < RANGES.timestamp[0]) rounded += stepMicros;
      const from = cells.length;
      cells.bigVarint(rounded);
      write.claim(column, from);
    }
  }
}

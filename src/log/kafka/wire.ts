import { ByteReader } from '../../bytes/byte-reader.js';
import { ByteWriter } from '../../bytes/byte-writer.js';
import type { ProtocolCall } from './kafkajs-internals.js';

/** Writes the Kafka protocol's big-endian numbers, strings and arrays. */
export class WireWriter {
  readonly out: ByteWriter = new ByteWriter();

  int(size: 1 | 2 | 4, value: number): this {
    this.out.reserve(size);
    this.out.length = this.out.bytes.writeIntBE(value, this.out.length, size);
    return this;
  }

  long(value: number | bigint): this {
    this.out.reserve(8);
    this.out.length = this.out.bytes.writeBigInt64BE(BigInt(value), this.out.length);
    return this;
  }

  string(text: string | null): this {
    if (text === null) return this.int(2, -1);
    this.int(2, Buffer.byteLength(text)).out.utf8(text);
    return this;
  }
}

export class WireReader {
  readonly #reader: ByteReader;

  constructor(bytes: Buffer) {
    this.#reader = new ByteReader().open(bytes);
  }

  int(size: 1 | 2 | 4): number {
    return this.#reader.bytes.readIntBE(this.#reader.skip(size), size);
  }

  long(): bigint {
    return this.#reader.bytes.readBigInt64BE(this.#reader.skip(8));
  }

  /** Bytes after a length of the given size. Null reads as none. */
  sized(size: 2 | 4): Buffer {
    const start = this.#reader.skip(Math.max(this.int(size), 0));
    return this.#reader.bytes.subarray(start, this.#reader.at);
  }

  array<Item>(readItem: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.int(4); left > 0; left--) items.push(readItem());
    return items;
  }
}

/** A request of our own encoding, for kafkajs to send. */
export function protocolCall<Result>(
  api: { apiKey: number; apiVersion: number; apiName: string },
  body: readonly Buffer[],
  decode: (response: WireReader) => Result & { clientSideThrottleTime: number },
): ProtocolCall<Result> {
  const encode = async (): Promise<{ buf: Buffer; buffer: Buffer }> => {
    const buffer = Buffer.concat(body);
    return { buf: buffer, buffer };
  };
  return {
    body,
    request: { ...api, encode },
    response: {
      decode: async (payload) => decode(new WireReader(payload)),
      parse: async (result) => result,
    },
  };
}

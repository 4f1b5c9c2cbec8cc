import { promisify } from 'node:util';
import { crc32, inflateRaw, zstdDecompress } from 'node:zlib';
import { ByteReader, NO_BYTES } from '../bytes/byte-reader.js';
import { BadDataError, codeOf, isSystemError, messageOf } from '../diagnostics/errors.js';
import { quoted } from '../diagnostics/wording.js';
import { AvroDecoder } from './avro-values.js';
import { type Content, checkExpansion, damaged } from './content.js';
import { type Table, type TableRow, UnreadableError } from './table.js';

const MAGIC_BYTES = 4;
const SYNC_BYTES = 16;
const MAX_VARINT_BYTES = 10;
export const MAX_BLOCK_MB = 128;
const MAX_BLOCK_BYTES = MAX_BLOCK_MB * 1_000_000;
const ROWS_PER_BATCH = 2048;

const blockTooLarge = (): UnreadableError =>
  new UnreadableError(
    `an Avro block is over the limit of ${MAX_BLOCK_MB} MB. Write smaller blocks.`,
  );

const CODECS: Readonly<Record<string, (block: Buffer) => Promise<Buffer>>> = {
  null: async (block) => block,
  deflate: (block) => promisify(inflateRaw)(block, { maxOutputLength: MAX_BLOCK_BYTES }),
  async snappy(block) {
    const { uncompress } = await import('snappy');
    // Snappy starts with the unpacked size as an unsigned varint, which zigzag reads as its half.
    if (Math.abs(new ByteReader().open(block).varint()) * 2 > MAX_BLOCK_BYTES)
      throw blockTooLarge();
    const bytes = (await uncompress(block.subarray(0, -4), { asBuffer: true })) as Buffer;
    if (crc32(bytes) !== block.readUInt32BE(block.length - 4)) throw new Error('wrong checksum');
    return bytes;
  },
  zstandard: (block) => promisify(zstdDecompress)(block, { maxOutputLength: MAX_BLOCK_BYTES }),
};

/** Hands out a stream's bytes in the sizes that the container states. */
class ContainerReader {
  readonly #chunks: AsyncGenerator<Buffer>;
  #pending = NO_BYTES;

  constructor(content: Content) {
    this.#chunks = content.bytes();
  }

  /** Resolves false if the file ends first. */
  async has(count: number): Promise<boolean> {
    const pieces = [this.#pending];
    for (let size = this.#pending.length; size < count;) {
      const { done, value } = await this.#chunks.next();
      if (done) break;
      pieces.push(value);
      size += value.length;
    }
    if (pieces.length > 1) this.#pending = Buffer.concat(pieces);
    return this.#pending.length >= count;
  }

  async take(count: number): Promise<Buffer> {
    if (count > MAX_BLOCK_BYTES) throw blockTooLarge();
    if (count < 0 || !(await this.has(count))) throw new BadDataError('the data ends early');
    const bytes = this.#pending.subarray(0, count);
    this.#pending = this.#pending.subarray(count);
    return bytes;
  }

  async varint(): Promise<number> {
    await this.has(MAX_VARINT_BYTES);
    const reader = new ByteReader().open(this.#pending);
    const value = reader.varint();
    await this.take(reader.at);
    return value;
  }

  async sized(): Promise<Buffer> {
    return this.take(await this.varint());
  }

  async header(): Promise<{ decoder: AvroDecoder; codec: string; sync: Buffer }> {
    await this.take(MAGIC_BYTES);
    const metadata = new Map<string, string>();
    for (let count = await this.varint(); count !== 0; count = await this.varint()) {
      if (count < 0) await this.varint();
      for (let left = Math.abs(count); left > 0; left--) {
        metadata.set(String(await this.sized()), String(await this.sized()));
      }
    }
    const codec = metadata.get('avro.codec') ?? 'null';
    if (!Object.hasOwn(CODECS, codec)) {
      throw new UnreadableError(
        `the Avro codec ${quoted(codec)} is not supported. Write it with one of ${Object.keys(CODECS).join(', ')}.`,
      );
    }
    const decoder = new AvroDecoder(metadata.get('avro.schema') ?? '');
    return { decoder, codec, sync: await this.take(SYNC_BYTES) };
  }

  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }
}

/** Anything but the system's failure to read the file is the file's fault. */
function explained(error: unknown): unknown {
  if (error instanceof UnreadableError || isSystemError(error)) return error;
  if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return blockTooLarge();
  return damaged(`its Avro data can't be read (${messageOf(error)})`, error);
}

async function* rowsOf(content: Content): AsyncGenerator<TableRow[]> {
  const file = new ContainerReader(content);
  try {
    const { decoder, codec, sync } = await file.header();
    const reader = new ByteReader();
    let line = 0;
    let unpackedBytes = 0;
    while (await file.has(1)) {
      const count = await file.varint();
      const packed = await file.sized();
      if (!sync.equals(await file.take(SYNC_BYTES))) throw new Error('a block lacks its marker');
      reader.open(await CODECS[codec]!(packed));
      // Rows of nulls take no bytes.
      unpackedBytes += Math.max(reader.end, count);
      checkExpansion(content.size, unpackedBytes);
      for (let left = count; left > 0; left -= ROWS_PER_BATCH) {
        yield Array.from({ length: Math.min(left, ROWS_PER_BATCH) }, () => ({
          line: ++line,
          names: decoder.names,
          cells: decoder.row(reader),
        }));
      }
      if (reader.at < reader.end) throw new Error('a block holds more than its rows');
    }
  } catch (error) {
    throw explained(error);
  } finally {
    await file.close();
  }
}

/** An Avro object container file. */
export async function avroTable(content: Content): Promise<Table> {
  const file = new ContainerReader(content);
  try {
    const { decoder } = await file.header();
    return {
      unit: 'row',
      header: { names: decoder.names, types: decoder.types },
      rows: () => rowsOf(content),
    };
  } catch (error) {
    throw explained(error);
  } finally {
    await file.close();
  }
}

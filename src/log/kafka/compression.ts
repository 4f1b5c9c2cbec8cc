import { gunzipSync, zstdDecompressSync } from 'node:zlib';

/** What one batch may unpack to. */
export const MAX_UNPACKED_BYTES = 256 * 2 ** 20;
const ZLIB_OPTIONS = { maxOutputLength: MAX_UNPACKED_BYTES, chunkSize: 2 ** 17 };

export type Unpack = (packed: Buffer) => Buffer;

const XERIAL_MAGIC = Buffer.from('82534e4150505900', 'hex');
const XERIAL_HEADER_BYTES = 16;
const MAX_LZ4_RATIO = 255;

function checkSize(unpackedBytes: number): void {
  if (unpackedBytes > MAX_UNPACKED_BYTES) throw new Error('it holds more than 256 MiB');
}

/** Java frames snappy blocks in the xerial way; librdkafka sends one bare block. */
function snappyBlocks(packed: Buffer): Buffer[] {
  if (!packed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return [packed];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < packed.length;) {
    const end = at + 4 + packed.readUInt32BE(at);
    blocks.push(packed.subarray(at + 4, end));
    at = end;
  }
  return blocks;
}

/** A block starts with its unpacked size, as a plain varint. */
function snappySize(block: Buffer): number {
  let size = 0;
  for (const [index, byte] of block.subarray(0, 5).entries()) {
    size += (byte & 0x7f) * 128 ** index;
    if (byte < 0x80) break;
  }
  return size;
}

/** The most that a frame's blocks can unpack to, since the library takes no limit. */
function lz4Bound(frame: Buffer): number {
  const flags = frame[4]!;
  const maxBlockBytes = 4 ** (4 + ((frame[5]! >> 4) & 7));
  const checksumBytes = flags & 0x10 ? 4 : 0;
  let bound = 0;
  for (let at = 7 + (flags & 0x08 ? 8 : 0) + (flags & 0x01 ? 4 : 0); at + 4 <= frame.length;) {
    const size = frame.readUInt32LE(at) & 0x7fffffff;
    bound += Math.min(maxBlockBytes, size * MAX_LZ4_RATIO);
    at += 4 + size + checksumBytes;
  }
  return bound;
}

/** By the codec's number in a batch's attributes. */
const LOADERS: Readonly<Record<number, () => Promise<Unpack>>> = {
  1: async () => (packed) => gunzipSync(packed, ZLIB_OPTIONS),
  2: async () => {
    const { uncompressSync } = await import('snappy');
    return (packed) => {
      const blocks = snappyBlocks(packed);
      checkSize(blocks.reduce((sum, block) => sum + snappySize(block), 0));
      return Buffer.concat(
        blocks.map((block) => uncompressSync(block, { asBuffer: true }) as Buffer),
      );
    };
  },
  3: async () => {
    const { decompressFrameSync } = await import('lz4-napi');
    return (packed) => {
      checkSize(lz4Bound(packed));
      return decompressFrameSync(packed);
    };
  },
  4: async () => (packed) => zstdDecompressSync(packed, ZLIB_OPTIONS),
};

const unknownCodec = (): Buffer => {
  throw new Error('its compression is of an unknown kind');
};

const loaded = new Map<number, Promise<Unpack>>();

/** A codec's library is loaded when its first batch comes. */
export function unpackerFor(codec: number): Promise<Unpack> {
  if (!loaded.has(codec)) loaded.set(codec, LOADERS[codec]?.() ?? Promise.resolve(unknownCodec));
  return loaded.get(codec)!;
}

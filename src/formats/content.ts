import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf } from '../diagnostics/errors.js';
import { bytesOf, withFile } from './file-bytes.js';
import { UnreadableError } from './table.js';

/** Small enough that parsing one leaves the event loop responsive. */
const CHUNK_BYTES = 128 * 1024;
/** The rows of so little text are garbage before the collector has to move them. */
const PIECE_BYTES = 32 * 1024;
export const FREE_EXPANSION_BYTES = 100_000_000;
export const MAX_EXPANSION = 250;

const BYTE_ORDER_MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };

/** Refuses a decompression bomb before it fills the disk or the memory. */
export function checkExpansion(packedBytes: number, unpackedBytes: number): void {
  if (unpackedBytes <= Math.max(FREE_EXPANSION_BYTES, packedBytes * MAX_EXPANSION)) return;
  throw new UnreadableError(
    `it unpacks to more than ${MAX_EXPANSION} times its size, which is the limit. If that is right, deliver it uncompressed.`,
  );
}

export const damaged = (what: string, cause?: unknown): UnreadableError =>
  new UnreadableError(`${what}. The file is cut short or damaged; deliver it again.`, undefined, {
    cause,
  });

/** A file's bytes, unpacked if they are gzipped, and its text. */
export class Content {
  readonly path: string;
  /** On disk. */
  readonly size: number;
  readonly isGzipped: boolean;
  /** The first bytes, unpacked. */
  head: Buffer;
  readonly #declaredEncoding: string;

  private constructor(path: string, size: number, head: Buffer, encoding: string) {
    this.path = path;
    this.size = size;
    this.head = head;
    this.isGzipped = this.startsWith('1f8b');
    this.#declaredEncoding = encoding;
  }

  static async open(path: string, encoding = 'utf-8'): Promise<Content> {
    const content = await withFile(path, 'r', async (file) => {
      const { size } = await file.stat();
      const head = await bytesOf(file, { start: 0, end: Math.min(size, CHUNK_BYTES) });
      return new Content(path, size, head, encoding);
    });
    if (content.isGzipped) {
      content.head = Buffer.alloc(0);
      for await (const chunk of content.bytes()) {
        content.head = Buffer.concat([content.head, chunk]);
        if (content.head.length >= CHUNK_BYTES) break;
      }
    }
    return content;
  }

  startsWith(hex: string): boolean {
    return this.head.toString('hex', 0, hex.length / 2) === hex;
  }

  /** The encoding that its byte-order mark names, if it has one. */
  get markedEncoding(): string | undefined {
    return Object.entries(BYTE_ORDER_MARKS).find(([mark]) => this.startsWith(mark))?.[1];
  }

  /** A byte-order mark outranks the declared encoding. */
  get encoding(): string {
    return this.markedEncoding ?? this.#declaredEncoding;
  }

  /** The first characters, to tell formats apart. */
  get opening(): string {
    return new TextDecoder(this.encoding).decode(this.head.subarray(0, 4096), { stream: true });
  }

  async *bytes(): AsyncGenerator<Buffer> {
    if (!this.isGzipped && this.head.length === this.size) {
      yield this.head;
      return;
    }
    const stored = createReadStream(this.path, { highWaterMark: CHUNK_BYTES });
    if (!this.isGzipped) {
      yield* stored;
      return;
    }
    let unpackedBytes = 0;
    try {
      for await (const chunk of pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), noop)) {
        unpackedBytes += chunk.length;
        checkExpansion(this.size, unpackedBytes);
        yield chunk;
      }
    } catch (error) {
      throw codeOf(error)?.startsWith('Z_')
        ? damaged('its gzip data does not unpack', error)
        : error;
    }
  }

  /** Without the byte-order mark. */
  async *text(): AsyncGenerator<string> {
    try {
      yield* this.#decode(true);
    } catch (error) {
      if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
      throw new UnreadableError(
        `the text is not valid ${this.encoding.toUpperCase()}. Save the file as UTF-8, or declare its encoding, as in encoding: windows-1252.`,
        await this.#firstUndecodableLine(),
      );
    }
  }

  async *#decode(fatal: boolean): AsyncGenerator<string> {
    const decoder = new TextDecoder(this.encoding, { fatal });
    for await (const chunk of this.bytes()) {
      for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
        yield decoder.decode(chunk.subarray(at, at + PIECE_BYTES), { stream: true });
      }
    }
    yield decoder.decode();
  }

  async #firstUndecodableLine(): Promise<number> {
    let line = 1;
    for await (const text of this.#decode(false)) {
      const at = text.indexOf('\ufffd');
      line += (at < 0 ? text : text.slice(0, at)).split('\n').length - 1;
      if (at >= 0) break;
    }
    return line;
  }
}

/** The stream that is read reports the pipeline's errors. */
function noop(): void {}

import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { SaxesParser } from 'saxes';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { isSystemError, messageOf } from '../diagnostics/errors.js';
import { type Content, checkExpansion, damaged } from './content.js';
import { MAX_ROW_LENGTH, UnreadableError } from './table.js';

/** Names come without their namespace prefix, which writers choose freely. */
export interface XmlHandlers {
  open?(name: string, attributes: Readonly<Record<string, string>>): void;
  text?(text: string): void;
  close?(name: string): void;
  /** Reads the siblings that follow an element without the parser, which is several times faster. */
  readonly shortcut?: {
    readonly after: string;
    /** Takes the one at `start` and returns its end, or else takes nothing and returns `start`. */
    take(text: string, start: number): number;
  };
}

/** Text in an element that means what it says. */
export const PLAIN_TEXT = '[^<>&\\0-\\x1f\\ufffe\\uffff]*';
const CHUNK_BYTES = 64 * 1024;

const withoutPrefix = (name: string): string => name.slice(name.indexOf(':') + 1);

const explained = (error: unknown): unknown =>
  error instanceof UnreadableError || isSystemError(error)
    ? error
    : damaged(`it can't be read as an xlsx workbook (${messageOf(error).split('.')[0]})`, error);

/** The XML parts of a workbook. */
export class XlsxArchive {
  readonly #zip: ZipFile;
  readonly #entries: ReadonlyMap<string, Entry>;

  private constructor(zip: ZipFile, entries: ReadonlyMap<string, Entry>) {
    this.#zip = zip;
    this.#entries = entries;
  }

  static async open(content: Content): Promise<XlsxArchive> {
    let zip: ZipFile | undefined;
    try {
      zip = await yauzl.openPromise(content.path, { autoClose: false });
      const entries = new Map<string, Entry>();
      let unpackedBytes = 0;
      for await (const entry of zip.eachEntry()) {
        entries.set(entry.fileName.toLowerCase(), entry);
        // Each entry is held to the size that it states.
        unpackedBytes += entry.uncompressedSize;
      }
      checkExpansion(content.size, unpackedBytes);
      return new XlsxArchive(zip, entries);
    } catch (error) {
      zip?.close();
      throw explained(error);
    }
  }

  /** Unpacked; undefined if there is no such part. */
  sizeOf(part: string): number | undefined {
    return this.#entries.get(part.toLowerCase())?.uncompressedSize;
  }

  async *bytes(part: string): AsyncGenerator<Buffer> {
    try {
      const entry = this.#entries.get(part.toLowerCase());
      if (!entry?.canDecodeFileData()) throw new Error('a part is missing or locked');
      // The library would unpack in chunks so small that waiting for them takes longer than the work.
      const stored = await this.#zip.openReadStreamPromise(entry, { decodeFileData: false });
      const chunks =
        entry.compressionMethod === 0
          ? stored
          : pipeline(stored, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {});
      let [checksum, size] = [0, 0];
      for await (const chunk of chunks) {
        checksum = crc32(chunk, checksum);
        size += chunk.length;
        if (size > entry.uncompressedSize) throw new Error('a part is larger than it states');
        yield chunk;
      }
      if (checksum !== entry.crc32) throw new Error('wrong checksum');
    } catch (error) {
      throw explained(error);
    }
  }

  /** Yields whenever the handlers have had another piece of the part. */
  async *parsing(part: string, handlers: XmlHandlers): AsyncGenerator<void> {
    const parser = new SaxesParser({ position: false, xmlns: false });
    const decoder = new TextDecoder('utf-8', { fatal: true });
    let sinceTag = 0;
    let closings = 0;
    parser.on('opentag', ({ name, attributes }) => {
      sinceTag = 0;
      handlers.open?.(withoutPrefix(name), attributes);
    });
    parser.on('text', (text) => handlers.text?.(text));
    parser.on('cdata', (text) => handlers.text?.(text));
    parser.on('closetag', ({ name }) => {
      closings++;
      handlers.close?.(withoutPrefix(name));
    });
    const write = (text: string): void => {
      sinceTag += text.length;
      if (sinceTag > MAX_ROW_LENGTH) throw new Error('a cell is too long');
      parser.write(text);
    };
    const { shortcut } = handlers;
    const endTag = `</${shortcut?.after}>`;
    try {
      for await (const chunk of this.bytes(part)) {
        const piece = decoder.decode(chunk, { stream: true });
        let at = 0;
        while (shortcut) {
          const found = piece.indexOf(endTag, at);
          if (found < 0) break;
          write(piece.slice(at, found));
          const before = closings;
          write(endTag);
          at = found + endTag.length;
          // In a comment, the tag closes nothing.
          for (let start = -1; closings > before && at > start; at = shortcut.take(piece, start)) {
            start = at;
          }
        }
        write(piece.slice(at));
        yield;
      }
      parser.close();
    } catch (error) {
      throw explained(error);
    }
  }

  async parse(part: string, handlers: XmlHandlers): Promise<void> {
    for await (const _ of this.parsing(part, handlers));
  }

  close(): void {
    this.#zip.close();
  }
}

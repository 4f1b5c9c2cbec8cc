import { crc32 } from '@node-rs/crc32';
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
}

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
        // The library holds each entry to the size that it states.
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

  async *text(part: string): AsyncGenerator<string> {
    try {
      const entry = this.#entries.get(part.toLowerCase());
      if (!entry) throw new Error(`a part is missing`);
      const decoder = new TextDecoder('utf-8', { fatal: true });
      let checksum = 0;
      for await (const chunk of await this.#zip.openReadStreamPromise(entry)) {
        checksum = crc32(chunk, checksum);
        yield decoder.decode(chunk, { stream: true });
      }
      if (checksum !== entry.crc32) throw new Error('wrong checksum');
    } catch (error) {
      throw explained(error);
    }
  }

  /** Yields whenever the handlers have had another piece of the part. */
  async *parsing(part: string, handlers: XmlHandlers): AsyncGenerator<void> {
    const parser = new SaxesParser({ position: false, xmlns: false });
    let sinceTag = 0;
    parser.on('opentag', ({ name, attributes }) => {
      sinceTag = 0;
      handlers.open?.(withoutPrefix(name), attributes);
    });
    parser.on('text', (text) => handlers.text?.(text));
    parser.on('cdata', (text) => handlers.text?.(text));
    parser.on('closetag', ({ name }) => handlers.close?.(withoutPrefix(name)));
    try {
      for await (const piece of this.text(part)) {
        sinceTag += piece.length;
        if (sinceTag > MAX_ROW_LENGTH) throw new Error('a cell is too long');
        parser.write(piece);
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

/**
 * A recording is a line that names the format and its version, then frames, then four zero bytes.
 * A frame is its length in four bytes and that much gzip, which holds a line of JSON, the entry, and
 * then the entry's bytes. Gzip's checksum covers each frame.
 */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import { z } from 'zod';
import { codeOf, LakeweirError, newerFormat } from '../diagnostics/errors.js';
import { parseStored } from '../diagnostics/stored-json.js';

const FORMAT_VERSION = 1;
const FIRST_LINE = /^lakeweir recording (\d+)\n/;
const LENGTH_BYTES = 4;
const MAX_FRAME_BYTES = 2 ** 30;
const FRAMES_PACKED_AT_ONCE = 4;

const whole = z.int().min(0);
const text = z.string();

const entrySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('about'), topology: text, recordedAt: text }),
  z.object({
    kind: z.literal('topic'),
    topic: text,
    isInput: z.boolean(),
    partitions: z.array(z.object({ start: whole, end: whole })),
  }),
  // The bytes are the segments' records, as inside Kafka's record batches.
  z.object({
    kind: z.literal('records'),
    topic: text,
    partition: whole,
    // Of each: start, end, time and length.
    segments: z.array(z.tuple([whole, whole, z.number(), whole])),
  }),
  z.object({
    kind: z.literal('task'),
    job: text,
    partition: whole,
    offset: whole,
    input: text.optional(),
  }),
  // The bytes are the next part of a task's state.
  z.object({ kind: z.literal('state'), job: text, partition: whole }),
  z.object({ kind: z.literal('schema'), id: z.int(), texts: z.array(text) }),
]);

/** Topics and jobs are named without the topology's prefix. */
export type Entry = z.output<typeof entrySchema>;

export interface Frame {
  readonly entry: Entry;
  readonly bytes?: readonly Buffer[];
}

async function pack({ entry, bytes = [] }: Frame): Promise<Buffer> {
  const plain = Buffer.concat([Buffer.from(`${JSON.stringify(entry)}\n`), ...bytes]);
  const packed = await promisify(gzip)(plain, { level: 1, chunkSize: 2 ** 20 });
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(packed.length);
  return Buffer.concat([length, packed]);
}

/** The file's bytes. Frames are packed on other threads while the next ones are read. */
export async function* recordingBytes(frames: AsyncIterable<Frame>): AsyncGenerator<Buffer> {
  yield Buffer.from(`lakeweir recording ${FORMAT_VERSION}\n`);
  const packing: Promise<Buffer>[] = [];
  for await (const frame of frames) {
    if (packing.push(pack(frame)) >= FRAMES_PACKED_AT_ONCE) yield await packing.shift()!;
  }
  yield* await Promise.all(packing);
  yield Buffer.alloc(LENGTH_BYTES);
}

/** Synchronous, so that one SQLite transaction can take it all. A file cut short is refused before its first frame. */
export function* readRecording(path: string): Generator<{ entry: Entry; bytes: Buffer }> {
  const refuse = (fault: string): never => {
    throw new LakeweirError(`${path} ${fault}. Nothing was loaded. Copy or record it again.`);
  };
  const file = openSync(path, 'r');
  const read = (position: number, length: number): Buffer => {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(file, bytes, 0, length, position));
  };
  try {
    const { size } = fstatSync(file);
    const firstLine = FIRST_LINE.exec(read(0, 40).toString('latin1'));
    if (!firstLine) throw new LakeweirError(`${path} is not a file that "lakeweir record" made.`);
    if (Number(firstLine[1]) > FORMAT_VERSION) throw newerFormat(path);

    const places: [position: number, length: number][] = [];
    let position = firstLine[0].length;
    for (let length = -1; length !== 0; position += length) {
      if (position + LENGTH_BYTES > size) refuse(`is cut short: it ends at byte ${size}`);
      length = read(position, LENGTH_BYTES).readUInt32BE();
      position += LENGTH_BYTES;
      if (length > 0) places.push([position, length]);
    }
    if (position < size) refuse(`is damaged at byte ${position - LENGTH_BYTES}`);

    for (const [at, length] of places) {
      let plain: Buffer;
      try {
        plain = gunzipSync(read(at, length), {
          maxOutputLength: MAX_FRAME_BYTES,
          chunkSize: 2 ** 20,
        });
      } catch (error) {
        if (!/^(Z_|ERR_BUFFER_TOO_LARGE)/.test(codeOf(error) ?? '')) throw error;
        return refuse(`is damaged between bytes ${at} and ${at + length}`);
      }
      const lineEnd = plain.indexOf('\n');
      yield {
        entry: parseStored(plain.subarray(0, lineEnd), path, entrySchema),
        bytes: plain.subarray(lineEnd + 1),
      };
    }
  } finally {
    closeSync(file);
  }
}

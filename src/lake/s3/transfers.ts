/** Moving whole files. A large one goes in parts, so memory stays flat and a retry repeats little. */
import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LakeweirError } from '../../diagnostics/errors.js';
import { mapFew } from '../../time/map-few.js';
import { type Bucket, LABEL_HEADER, type StoredObject } from './bucket.js';
import { encodeKey, NOT_FOUND, PRECONDITION_FAILED, type S3Request } from './s3-client.js';
import { XmlElement } from './s3-xml.js';

interface Part {
  readonly start: number;
  readonly length: number;
}

const PART_BYTES = 8 * 2 ** 20;
/** A copy passes through no memory here. */
const COPY_PART_BYTES = 64 * 2 ** 20;
const MAX_PARTS = 10_000;
const CHANGED = [NOT_FOUND, PRECONDITION_FAILED];

function partsOf(bytes: number, leastBytes: number): Part[] {
  const size = Math.max(leastBytes, Math.ceil(bytes / MAX_PARTS));
  return Array.from({ length: Math.ceil(bytes / size) }, (_, index) => ({
    start: index * size,
    length: Math.min(size, bytes - index * size),
  }));
}

const rangeOf = ({ start, length }: Part): string => `bytes=${start}-${start + length - 1}`;
const labelled = (label: string | undefined): Record<string, string> =>
  label ? { [LABEL_HEADER]: label } : {};

/** False when a part can't be had. Nothing is stored then. */
async function putInParts(
  { client }: Bucket,
  { key, label }: { key: string; label: string | undefined },
  parts: readonly Part[],
  requestOf: (part: Part) => Promise<Partial<S3Request>>,
): Promise<boolean> {
  const started = await client.send({
    method: 'POST',
    key,
    query: { uploads: '' },
    headers: labelled(label),
  });
  const uploadId = XmlElement.parse(started.body).text('UploadId');
  let isStored = false;
  try {
    const etags = await mapFew(parts, async (part, index) => {
      const query = { partNumber: String(index + 1), uploadId };
      const { status, headers, body } = await client.send({
        method: 'PUT',
        key,
        query,
        ...(await requestOf(part)),
      });
      return status < 300 && (XmlElement.parse(body).text('ETag') || headers.etag);
    });
    if (etags.includes(false)) return false;
    const list = etags.map(
      (etag, index) => `<Part><PartNumber>${index + 1}</PartNumber><ETag>${etag}</ETag></Part>`,
    );
    const body = Buffer.from(`<CompleteMultipartUpload>${list.join('')}</CompleteMultipartUpload>`);
    await client.send({ method: 'POST', key, query: { uploadId }, body });
    isStored = true;
    return true;
  } finally {
    if (!isStored)
      await client.send({ method: 'DELETE', key, query: { uploadId } }).catch(() => {});
  }
}

export async function upload(
  bucket: Bucket,
  path: string,
  key: string,
  label?: string,
): Promise<void> {
  const file = await open(path);
  try {
    const read = async ({ start, length }: Part): Promise<{ body: Buffer }> => {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, start);
      if (bytesRead < length)
        throw new LakeweirError(`${path} was cut short while it was uploaded.`);
      return { body: buffer };
    };
    const { size } = await file.stat();
    if (size > PART_BYTES)
      await putInParts(bucket, { key, label }, partsOf(size, PART_BYTES), read);
    else
      await bucket.client.send({
        method: 'PUT',
        key,
        headers: labelled(label),
        ...(await read({ start: 0, length: size })),
      });
  } finally {
    await file.close();
  }
}

/** Copies that very version, inside the store. False when it has changed or gone. */
export async function copy(
  bucket: Bucket,
  from: StoredObject,
  key: string,
  label: string,
): Promise<boolean> {
  const { client } = bucket;
  const source = {
    'x-amz-copy-source': `/${client.options.bucket}/${encodeKey(client.options.prefix + from.key)}`,
    'x-amz-copy-source-if-match': from.etag,
  };
  if (from.bytes > COPY_PART_BYTES) {
    return putInParts(
      bucket,
      { key, label },
      partsOf(from.bytes, COPY_PART_BYTES),
      async (part) => ({
        headers: { ...source, 'x-amz-copy-source-range': rangeOf(part) },
        accepts: CHANGED,
      }),
    );
  }
  const headers = { ...source, ...labelled(label), 'x-amz-metadata-directive': 'REPLACE' };
  return (await client.send({ method: 'PUT', key, headers, accepts: CHANGED })).status < 300;
}

/** Puts that very version at a path, whole or not at all. False when it has changed or gone. */
export async function download(
  { client }: Bucket,
  from: StoredObject,
  path: string,
): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.download-${randomUUID()}`);
  const file = await open(draft, 'wx');
  try {
    const fetched = await mapFew(partsOf(from.bytes, PART_BYTES), async (part) => {
      const headers = { Range: rangeOf(part), 'If-Match': from.etag };
      const { status, body } = await client.send({
        method: 'GET',
        key: from.key,
        headers,
        accepts: CHANGED,
      });
      if (status >= 300) return false;
      if (body.length !== part.length) {
        throw new LakeweirError(`The store sent the wrong range of ${client.place(from.key)}.`);
      }
      // A full disk shows first as a short write.
      for (let at = 0; at < body.length;) {
        at += (await file.write(body, at, body.length - at, part.start + at)).bytesWritten;
      }
      return true;
    });
    if (fetched.includes(false)) return false;
    await file.sync();
    await rename(draft, path);
    return true;
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

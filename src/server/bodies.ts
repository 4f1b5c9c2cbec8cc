import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { FastifyReply } from 'fastify';
import { codeOf } from '../diagnostics/errors.js';
import { HttpError } from './http-error.js';

export const MIB = 2 ** 20;
const STALL_MS = 60_000;

export const tooLarge = (limitBytes: number): HttpError =>
  new HttpError(
    413,
    `The body is larger than the ${limitBytes / MIB} MiB that this request takes.`,
  );

/** A request's body. One that is too large is refused by its header, or else as soon as it shows. */
export async function* limited(
  request: IncomingMessage,
  limitBytes: number,
): AsyncGenerator<Buffer> {
  if (Number(request.headers['content-length']) > limitBytes) throw tooLarge(limitBytes);
  let bytes = 0;
  // The connection must outlive a refusal, to carry it.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > limitBytes) throw tooLarge(limitBytes);
    yield chunk;
  }
}

/** Resolves when all is sent, or the client has gone. A failure on the way cuts the connection. */
export async function sendDownload(
  reply: FastifyReply,
  { name, type }: { name: string; type: string },
  content: AsyncIterable<Buffer>,
): Promise<void> {
  const encoded = encodeURIComponent(name).replace(
    /['()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16)}`,
  );
  const response = reply.hijack().raw;
  // A reader that stalls would hold a database open.
  response.setTimeout(STALL_MS, () => response.socket?.writableLength && response.destroy());
  response.writeHead(200, {
    'Content-Type': type,
    'Content-Disposition': `attachment; filename*=UTF-8''${encoded}`,
  });
  await pipeline(content, response).catch((error) => {
    if (codeOf(error) !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
  });
}

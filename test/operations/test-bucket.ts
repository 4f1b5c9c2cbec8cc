import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, onTestFinished } from 'vitest';
import { s3Options } from '../../src/app/s3-options.js';
import { Bucket } from '../../src/lake/s3/bucket.js';
import { lakeSchema } from '../../src/topology/lake-schema.js';
import { optional } from '../services/optional.js';
import { LOOPBACK } from '../services/ports.js';
import { findMinio, type S3Server, startS3 } from '../services/s3.js';
import { uniqueName } from '../support/project.js';

export type Lake = S3Server['settings'] & { url: string };

export const bucketOf = (lake: Lake): Bucket => new Bucket(s3Options(lakeSchema.parse(lake), {}));

/** Starts a store for one test file, and resolves how to get an empty lake in it. Undefined without MinIO. */
export async function lakes(): Promise<(() => Lake) | undefined> {
  if (process.env.LAKEWEIR_TEST_SERVICES === 'none') return undefined;
  const server = await optional(
    'An S3 store (it needs minio or micromamba)',
    async () => startS3(await findMinio()),
    (reason) => console.warn(reason),
  );
  if (!server) return undefined;
  afterAll(() => server.stop());
  await bucketOf({ ...server.settings, url: 's3://lake' }).client.send({ method: 'PUT' });
  return () => ({ ...server.settings, url: `s3://lake/our lake/${uniqueName()}` });
}

/** The same lake through a server of the test's own. `pass` sends a request on, and resolves the store's reply. */
export async function through(
  lake: Lake,
  serve: (
    asked: IncomingMessage,
    pass: () => Promise<IncomingMessage>,
  ) => Promise<IncomingMessage | number | 'hang up'>,
): Promise<Lake> {
  const handle = async (asked: IncomingMessage, answer: ServerResponse): Promise<unknown> => {
    const { method, url: path, headers } = asked;
    const pass = async (): Promise<IncomingMessage> =>
      (
        await once(
          asked.pipe(request(lake.endpoint, { method, path, headers, agent: false })),
          'response',
        )
      )[0];
    const reply = await serve(asked, pass).catch(() => 'hang up' as const);
    if (reply === 'hang up') return answer.destroy();
    if (typeof reply === 'number') return answer.writeHead(reply, { ETag: '"any"' }).end();
    return reply.pipe(answer.writeHead(reply.statusCode!, reply.headers));
  };
  const server = createServer(handle).listen(0, LOOPBACK);
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { ...lake, endpoint: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}` };
}

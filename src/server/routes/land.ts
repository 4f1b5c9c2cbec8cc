import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { ingestResult, landReport } from '../../app/reports.js';
import { MAX_WAITING_UPLOADS, saveUpload } from '../../app/uploads.js';
import { limited, MIB, sendDownload } from '../bodies.js';
import { longRoute, type Route, route, wholeNumber } from '../route.js';

export const MAX_UPLOAD_BYTES = 2048 * MIB;

const desk = () => import('../../app/land-desk.js');
const files = z.array(z.string()).min(1).max(1000).describe('Names of files in Land.');

export const landRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/api/entities/:name/land',
    summary: 'The files in Land, and a page of DIQM and of DPQM.',
    query: z.strictObject({ page: wholeNumber.max(1e9).default(0) }),
    answers: landReport,
    standsAlone: true,
    handle: async ({ workspace, name, query }) =>
      (await desk()).describeLand(workspace, name, query.page),
  }),
  route({
    method: 'GET',
    path: '/api/entities/:name/original',
    summary: 'Download a file of Land or, with its batch, one that was staged.',
    query: z.strictObject({ file: z.string(), batch: wholeNumber.min(1).optional() }),
    answers: 'application/octet-stream',
    standsAlone: true,
    handle: async ({ workspace, name, query, reply }) =>
      (await desk()).withOriginal(workspace, name, query, (path) =>
        sendDownload(
          reply,
          { name: query.file, type: 'application/octet-stream' },
          createReadStream(path),
        ),
      ),
  }),
  route({
    method: 'POST',
    path: '/api/uploads',
    summary: 'Send one file of at most 2 GiB. It waits for an ingest that names it.',
    query: z.strictObject({ file: z.string().describe('Its name.') }),
    takes: ['application/octet-stream'],
    status: 201,
    answers: z.object({ upload: z.string() }),
    standsAlone: true,
    handle: async ({ workspace, query, request }) => ({
      upload: await saveUpload(workspace, query.file, limited(request.raw, MAX_UPLOAD_BYTES)),
    }),
  }),
  longRoute({
    kind: 'ingest',
    path: '/api/entities/:name/ingest',
    summary:
      'Move any uploads into Land together, then process Land. The guards hold as for the watcher.',
    body: z.strictObject({ uploads: z.array(z.uuid()).max(MAX_WAITING_UPLOADS).default([]) }),
    result: ingestResult,
    run: async ({ workspace, name, body }) =>
      (await desk()).ingestUploads(workspace, name, body.uploads),
  }),
  longRoute({
    kind: 'settle',
    path: '/api/entities/:name/settle',
    summary: 'Load held files, as "lakeweir ingest" would with these options.',
    body: z.strictObject({
      files,
      mode: z.enum(['end-of-day', 'intraday']).optional(),
      asOf: z.iso.date().optional(),
      force: z.boolean().optional(),
    }),
    result: ingestResult,
    run: async ({ workspace, name, body: { files, ...answer } }) =>
      (await desk()).settleFiles(workspace, name, files, answer),
  }),
  longRoute({
    kind: 'withdraw',
    path: '/api/entities/:name/withdraw',
    summary: "Take files out of Land. They are kept in Land's .replaced folder.",
    body: z.strictObject({ files }),
    result: ingestResult,
    run: async ({ workspace, name, body }) =>
      (await desk()).withdrawFiles(workspace, name, body.files),
  }),
];

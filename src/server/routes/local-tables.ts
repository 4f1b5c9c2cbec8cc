import { z } from 'zod';
import { clearPreview, localTableStatus, runResult, runsReport } from '../../app/reports.js';
import { longRoute, type Route, route, wholeNumber } from '../route.js';

const tables = () => import('../../app/local-tables.js');
const after = z.string().describe('An instant with an offset, like 2026-03-04T08:00:00.000Z.');

export const localTableRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/api/local-tables/:name/runs',
    summary: 'The run under way and the latest runs. It reads no rows.',
    query: z.strictObject({ limit: wholeNumber.max(1000).default(50) }),
    answers: runsReport,
    standsAlone: true,
    handle: async ({ workspace, name, query }) =>
      (await import('../../app/local-table-runs.js')).localTableRuns(workspace, name, query.limit),
  }),
  route({
    method: 'GET',
    path: '/api/local-tables/:name/status',
    summary: 'Count the new records.',
    answers: localTableStatus,
    standsAlone: true,
    handle: async ({ workspace, name }) =>
      (await import('../../app/populate-feature.js')).localTableStatus(workspace, name),
  }),
  longRoute({
    kind: 'populate',
    path: '/api/local-tables/:name/populate',
    summary: 'Copy what is new, or with upTo just what that status counted.',
    body: z.strictObject({ upTo: z.int().min(0).optional() }),
    result: runResult,
    run: async ({ workspace, name, body }, following) =>
      (await tables()).populateLocalTable(workspace, name, { ...body, ...following }),
  }),
  route({
    method: 'GET',
    path: '/api/local-tables/:name/clear',
    summary: 'What a clear would do.',
    query: z.strictObject({ after }),
    answers: clearPreview,
    standsAlone: true,
    handle: async ({ workspace, name, query }) =>
      (await tables()).previewLocalTableClear(workspace, name, query.after),
  }),
  longRoute({
    kind: 'clear',
    path: '/api/local-tables/:name/clear',
    summary: 'Undo every run that committed after a time.',
    body: z.strictObject({ after, version: z.int().optional().describe('From the preview.') }),
    result: runResult,
    run: async ({ workspace, name, body }, following) =>
      (await tables()).clearLocalTable(workspace, name, { ...body, ...following }),
  }),
];

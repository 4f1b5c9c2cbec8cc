import { z } from 'zod';
import { searchAudit, searchDeadLetters } from '../../app/overview/recent-records.js';
import { resubmitResult, searchReport } from '../../app/reports.js';
import { longRoute, type Route, route, wholeNumber } from '../route.js';

const search = z.strictObject({
  text: z.string().max(200).default('').describe('Words that a record must all hold, in any case.'),
  before: wholeNumber.optional().describe('From the page before.'),
  limit: wholeNumber.min(1).max(500).default(50),
});

export const eventRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/api/audit',
    summary: 'Search the audit events, newest first. One call looks at up to 20,000.',
    query: search,
    answers: searchReport,
    handle: ({ workspace, query }) => searchAudit(workspace, query),
  }),
  route({
    method: 'GET',
    path: '/api/dead-letters',
    summary: 'Search the dead letters, newest first. One call looks at up to 20,000.',
    query: search.extend({ status: z.enum(['waiting', 'resubmitted', 'all']).default('waiting') }),
    answers: searchReport,
    handle: ({ workspace, query }) => searchDeadLetters(workspace, query),
  }),
  longRoute({
    kind: 'resubmit',
    path: '/api/dead-letters/resubmit',
    summary: 'Send on the dead letters that can be used now, each once.',
    body: z.strictObject({
      ids: z.union([z.literal('all'), z.array(z.string()).min(1)]),
      value: z.string().optional().describe('A corrected value, for one letter.'),
    }),
    result: resubmitResult,
    run: async ({ workspace, body }) =>
      (await import('../../app/dead-letters/resubmit.js')).resubmitDeadLetters(workspace, body),
  }),
];

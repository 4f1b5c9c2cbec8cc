import { z } from 'zod';
import { flowReport, operationReport, topologyReport } from '../../app/reports.js';
import { typeName } from '../../columns/column-type.js';
import { type Route, route, wholeNumber } from '../route.js';

/** A page shows what is known by then, and the rest at its next look. */
export const PAGE_PATIENCE_MS = 50;

export const workerRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: '/api/session',
    summary: 'Exchange a token for a cookie. Only browsers need this.',
    body: z.strictObject({ token: z.string() }),
    answers: z.object({}),
    standsAlone: true,
    async handle({ access, body, request, reply }) {
      reply.header('Set-Cookie', access.signIn(request.raw, body.token));
      return {};
    },
  }),
  route({
    method: 'GET',
    path: '/api/topology',
    summary: "The topology's parts, without its connections.",
    answers: topologyReport,
    async handle({ workspace: { topology }, access, request }) {
      return {
        name: topology.name,
        log: topology.kafka ? ('kafka' as const) : ('embedded' as const),
        canChange: access.authorize(request.raw) === 'change',
        tables: [...topology.tables.values()].map(({ name, key, columns }) => ({
          name,
          key,
          columns: columns.map((column) => ({ name: column.name, type: typeName(column.type) })),
        })),
        monitors: [...topology.monitors.values()].map(
          ({ name, table, watch, deleteOnGet, comment = '' }) => ({
            name,
            table,
            watch,
            deleteOnGet,
            comment,
          }),
        ),
        entities: [...topology.entities.values()].map(({ name, mode, source }) => ({
          name,
          mode,
          takesFiles: source === undefined,
        })),
        localTables: [...topology.localTables.values()].map(({ name, source }) => ({
          name,
          source,
        })),
      };
    },
  }),
  route({
    method: 'GET',
    path: '/api/flow',
    summary: 'The topology as a graph, with rates, lag, trouble and the last 15 minutes.',
    answers: flowReport,
    async handle({ host }) {
      const { monitors: _, ...flow } = await (await host.overview()).flow(PAGE_PATIENCE_MS);
      return { ...flow, problems: [...host.whyNotReady, ...flow.problems] };
    },
  }),
  route({
    method: 'GET',
    path: '/api/operations',
    summary: "This worker's recent operations, newest first.",
    answers: z.array(operationReport),
    standsAlone: true,
    handle: async ({ operations }) => operations.list(),
  }),
  route({
    method: 'GET',
    path: '/api/operations/:name',
    summary: 'One operation, by its id.',
    query: z.strictObject({
      waitMs: wholeNumber.max(30_000).default(0).describe('Wait this long for it to end.'),
    }),
    answers: operationReport,
    standsAlone: true,
    handle: ({ operations, name, query }) => operations.find(name, query.waitMs),
  }),
];

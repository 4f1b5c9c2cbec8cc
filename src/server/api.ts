import type { IncomingMessage, ServerResponse } from 'node:http';
import { type FastifyInstance, type FastifyReply, type FastifyRequest, fastify } from 'fastify';
import type { z } from 'zod';
import type { WorkerHost } from '../app/worker-host.js';
import type { Workspace } from '../app/workspace.js';
import {
  BadDataError,
  LakeweirError,
  messageOf,
  OutageError,
  UsageError,
} from '../diagnostics/errors.js';
import { lookUp } from '../topology/look-up.js';
import type { Topology } from '../topology/topology-schema.js';
import type { Access } from './access.js';
import { MIB, tooLarge } from './bodies.js';
import { HttpError } from './http-error.js';
import { openApiDocument } from './openapi.js';
import { Operations } from './operations.js';
import { type Call, type Route, route } from './route.js';
import { eventRoutes } from './routes/events.js';
import { landRoutes } from './routes/land.js';
import { localTableRoutes } from './routes/local-tables.js';
import { metricsRoute } from './routes/metrics.js';
import { monitorRoutes } from './routes/monitors.js';
import { rowRoutes } from './routes/rows.js';
import { workerRoutes } from './routes/worker.js';
import { writesRoute } from './routes/writes.js';

export interface Api {
  /** The request must have passed `Access`. */
  handle(request: IncomingMessage, response: ServerResponse): void;
  close(): Promise<void>;
}

type Services = Pick<Call<unknown, unknown>, 'host' | 'access' | 'operations'>;

export const MAX_JSON_BYTES = MIB;

const ROUTES: readonly Route[] = [
  ...workerRoutes,
  ...monitorRoutes,
  writesRoute,
  ...landRoutes,
  ...localTableRoutes,
  ...rowRoutes,
  ...eventRoutes,
  metricsRoute,
  route({
    method: 'GET',
    path: '/api/openapi.json',
    summary: 'This document.',
    answers: 'application/json',
    handle: async () => openApiDocument(ROUTES),
  }),
];

/** By a path's first part: what its `:name` is, and where the topology has those. */
const NAMED = {
  tables: ['table', 'tables'],
  monitors: ['monitor', 'monitors'],
  entities: ['entity', 'entities'],
  'local-tables': ['local table', 'localTables'],
} as const;

function checkNamed(topology: Topology, path: string, name: string): void {
  const [noun, section] = NAMED[path.split('/')[2] as keyof typeof NAMED] ?? [];
  try {
    if (section) lookUp<unknown>(topology[section], noun!, name);
  } catch (error) {
    throw new HttpError(404, messageOf(error));
  }
}

function checked(schema: z.ZodType | undefined, given: unknown, part: string): unknown {
  const parsed = schema?.safeParse(given);
  if (!parsed?.error) return parsed?.data;
  const faults = parsed.error.issues.slice(0, 5);
  throw new UsageError(
    faults.map(({ path, message }) => `${path.join('.') || part}: ${message}`).join('\n'),
  );
}

function statusOf(error: unknown): number {
  if (error instanceof Error && 'statusCode' in error) return Number(error.statusCode);
  if (error instanceof UsageError || error instanceof BadDataError) return 400;
  if (error instanceof OutageError) return 503;
  return error instanceof LakeweirError ? 409 : 500;
}

function addRoute(server: FastifyInstance, each: Route, services: Services): void {
  const { method, path, takes, status = 200 } = each;
  const { host } = services;
  const handler = (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    const { name = '' } = request.params as { name?: string };
    const query = checked(each.query, request.query, 'The query');
    const body = checked(each.body, request.body ?? {}, 'The body');
    const handle = async (workspace: Workspace): Promise<unknown> => {
      checkNamed(workspace.topology, path, name);
      reply.code(status);
      return each.handle({ ...services, name, query, body, workspace, request, reply });
    };
    return each.standsAlone ? handle(host.workspace) : host.use(handle);
  };
  if (!takes) return void server.route({ method, url: path, handler });
  void server.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser([...takes], (_request, _payload, done) => done(null));
    scope.route({ method, url: path, handler });
  });
}

function unused(): never {
  throw new Error('No route has a JSON schema.');
}

export async function createApi(host: WorkerHost, access: Access): Promise<Api> {
  const { logger } = host.workspace;
  const operations = new Operations(logger);
  const server = fastify({
    bodyLimit: MAX_JSON_BYTES,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 255 },
    // zod checks the requests. Fastify's own compilers would only slow the first one down.
    schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
  });
  // Any page can post plain text without asking first.
  server.removeContentTypeParser('text/plain');
  server.setNotFoundHandler(() => {
    throw new HttpError(404, 'There is no such route. /api/openapi.json lists them.');
  });
  server.setErrorHandler((cause, request, reply) => {
    const status = statusOf(cause);
    const error =
      status === 413 && !(cause instanceof HttpError) ? tooLarge(MAX_JSON_BYTES) : cause;
    if (status === 500)
      logger.error({ err: error, route: request.routeOptions.url }, 'A request failed');
    if (!request.raw.complete) reply.header('Connection', 'close');
    return reply
      .code(status)
      .type('application/json')
      .send({ error: messageOf(error) });
  });
  for (const each of ROUTES) addRoute(server, each, { host, access, operations });
  await server.ready();
  return {
    handle: (request, response) => server.routing(request, response),
    close: () => operations.close(),
  };
}

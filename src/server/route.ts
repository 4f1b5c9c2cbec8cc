import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { type OperationReport, operationReport } from '../app/reports.js';
import type { WorkerHost } from '../app/worker-host.js';
import type { Workspace } from '../app/workspace.js';
import type { Access } from './access.js';
import type { Following, Operations } from './operations.js';

export interface Call<Query, Body> {
  /** The `:name` in the path. */
  readonly name: string;
  readonly query: Query;
  readonly body: Body;
  readonly workspace: Workspace;
  readonly host: WorkerHost;
  readonly access: Access;
  readonly operations: Operations;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
}

/** One definition gives a route its checks, its handler and its place in the OpenAPI document. */
export interface Route<Query = unknown, Body = unknown, Answer = unknown> {
  readonly method: 'GET' | 'POST';
  readonly path: string;
  readonly summary: string;
  readonly query?: z.ZodType<Query>;
  readonly body?: z.ZodType<Body>;
  /** In place of `body`: the handler reads the request's stream, which has one of these types. */
  readonly takes?: readonly string[];
  /** A schema for JSON, or the type of what the handler sends by itself. */
  readonly answers: z.ZodType<Answer> | string;
  readonly status?: number;
  /** It needs no log, or takes the workspace by itself, so a change of topology doesn't wait for it. */
  readonly standsAlone?: boolean;
  handle(call: Call<Query, Body>): Promise<NoInfer<Answer>>;
}

export const route = <Query, Body, Answer>(definition: Route<Query, Body, Answer>): Route =>
  definition as Route;

interface LongRoute<Body, Result> extends Pick<Route<unknown, Body>, 'path' | 'summary' | 'body'> {
  readonly kind: string;
  readonly result: z.ZodType<Result>;
  run(call: Call<unknown, Body>, following: Following): Promise<NoInfer<Result>>;
}

export const operationOf = (result: z.ZodType): z.ZodType<OperationReport> =>
  operationReport.extend({ result: result.nullable() });

/** A POST that answers at once with an operation to follow. */
export const longRoute = <Body, Result>({
  kind,
  result,
  run,
  ...rest
}: LongRoute<Body, Result>): Route =>
  route<unknown, Body, OperationReport>({
    ...rest,
    method: 'POST',
    status: 202,
    answers: operationOf(result),
    async handle(call) {
      const { host, operations, name, reply } = call;
      const operation = operations.start(kind, name, (following) =>
        host
          .use((workspace) => run({ ...call, workspace }, following))
          .finally(async () => (await host.overview()).expire()),
      );
      reply.header('Location', `/api/operations/${operation.id}`);
      return operation;
    },
  });

export const wholeNumber = z.coerce.number().int().min(0);

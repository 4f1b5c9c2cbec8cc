import { z } from 'zod';
import type { Route } from './route.js';

const schemaOf = (schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema => {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
};

const json = (schema: object): object => ({ 'application/json': { schema } });

function parametersOf({ path, query }: Route): object[] {
  const { properties = {}, required = [] } = query ? schemaOf(query, 'input') : {};
  const named = { name: 'name', in: 'path', required: true, schema: { type: 'string' } };
  return [
    ...(path.includes(':name') ? [named] : []),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      schema,
    })),
  ];
}

function operationOf(route: Route): object {
  const { summary, body, takes, answers, status = 200 } = route;
  const content = body
    ? json(schemaOf(body, 'input'))
    : takes && Object.fromEntries(takes.map((type) => [type, {}]));
  return {
    summary,
    parameters: parametersOf(route),
    requestBody: content && { required: true, content },
    responses: {
      [status]: {
        description: status === 202 ? 'Started. Follow it at /api/operations/{id}.' : 'Done.',
        // An answer may gain fields, which the schema of an input allows for.
        content: typeof answers === 'string' ? { [answers]: {} } : json(schemaOf(answers, 'input')),
      },
      default: {
        description: 'Refused, or failed.',
        content: json(schemaOf(z.object({ error: z.string() }), 'input')),
      },
    },
  };
}

export function openApiDocument(routes: readonly Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(':name', '{name}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Lakeweir', version: '1' },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }, {}],
    paths,
  };
}

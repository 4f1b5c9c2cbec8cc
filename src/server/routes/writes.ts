import { z } from 'zod';
import { jsonToLines } from '../../app/json-to-lines.js';
import { BadLineError, WriteLines } from '../../app/write-lines.js';
import { BadDataError, messageOf } from '../../diagnostics/errors.js';
import { lookUp } from '../../topology/look-up.js';
import { limited, MIB } from '../bodies.js';
import { route } from '../route.js';

export const MAX_BATCH_BYTES = 16 * MIB;
/** The pipelines get a turn after each slice. */
const SLICE_BYTES = MIB / 4;

export const writesRoute = route({
  method: 'POST',
  path: '/api/tables/:name/writes',
  summary:
    'Publish writes, all or none: one object, an array of them, or JSON Lines. At most 16 MiB.',
  takes: ['application/json', 'application/x-ndjson', 'application/jsonl'],
  answers: z.object({ written: z.number() }),
  standsAlone: true,
  async handle({ host, name, request }) {
    const chunks: Buffer[] = [];
    for await (const chunk of limited(request.raw, MAX_BATCH_BYTES)) chunks.push(chunk);
    const body = Buffer.concat(chunks);
    const isJson = /^application\/json\b/i.test(request.headers['content-type'] ?? '');
    try {
      if (isJson) jsonToLines(body);
    } catch (error) {
      throw new BadDataError(
        `The body is not JSON: ${messageOf(error)}. Send JSON Lines as application/x-ndjson. Nothing was written.`,
      );
    }
    return host.use(async (workspace) => {
      const table = lookUp(workspace.topology.tables, 'table', name);
      const lines = await WriteLines.create(await workspace.topics(), table);
      try {
        for (let start = 0; start < body.length; start += SLICE_BYTES) {
          if (start > 0) await new Promise(setImmediate);
          lines.add(body.subarray(start, start + SLICE_BYTES));
        }
        return { written: await lines.publish() };
      } catch (error) {
        if (!(error instanceof BadLineError)) throw error;
        const place = `${isJson ? 'Write' : 'Line'} ${error.line}`;
        throw new BadDataError(`${place}: ${error.message} Nothing was written.`);
      } finally {
        lines.close();
      }
    });
  },
});

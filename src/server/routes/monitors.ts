import { z } from 'zod';
import { editTopology } from '../../app/editing/edit-topology.js';
import { tailMonitor } from '../../app/overview/recent-records.js';
import {
  type EditResult,
  editPreview,
  editResult,
  loggedRecord,
  monitorReport,
} from '../../app/reports.js';
import { codeOf } from '../../diagnostics/errors.js';
import { operationOf, type Route, route } from '../route.js';
import { PAGE_PATIENCE_MS } from './worker.js';

const word = z.string().max(200);
const words = z.array(word).max(1000);
const monitorEdit = z.strictObject({
  isNew: z.boolean().default(false),
  name: word,
  table: word,
  watch: words,
  deleteOnGet: z.boolean().default(true),
  comment: z.string().max(2000).default(''),
  tableEdit: z
    .strictObject({
      isNew: z.boolean().default(false),
      key: words,
      columns: z.array(z.strictObject({ name: word, type: word })).max(1000),
    })
    .optional()
    .describe("Adds the monitor's table, or changes it."),
});

/** EBUSY is for a file that is mounted into a container by itself. */
const NOT_WRITABLE = ['EROFS', 'EACCES', 'EPERM', 'EBUSY'];

export const monitorRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/api/monitors/:name',
    summary: 'How many keys wait, the oldest of them, and the columns that they lack.',
    answers: monitorReport,
    handle: async ({ host, name }) => (await host.overview()).monitor(name, PAGE_PATIENCE_MS),
  }),
  route({
    method: 'GET',
    path: '/api/monitors/:name/tail',
    summary: 'The latest tuples and expired rows, newest first.',
    answers: z.array(loggedRecord),
    handle: ({ workspace, name }) => tailMonitor(workspace, name),
  }),
  route({
    method: 'POST',
    path: '/api/topology/preview',
    summary: 'Check an edit of a monitor, and replay recent writes through it. Nothing is saved.',
    body: monitorEdit,
    answers: editPreview,
    async handle({ host, workspace, body }) {
      const { tryMonitor } = await import('../../app/editing/try-monitor.js');
      const { topology, excerpt } = editTopology(host.source.text, host.source.file, body);
      const trial = await tryMonitor(workspace, body.name, topology);
      return { yaml: excerpt, isShared: await host.isShared(), ...trial };
    },
  }),
  route({
    method: 'POST',
    path: '/api/topology/apply',
    summary: 'Save an edit of a monitor to the topology file, and restart the pipelines on it.',
    body: monitorEdit,
    status: 202,
    answers: operationOf(editResult),
    standsAlone: true,
    async handle({ host, operations, body }) {
      const isShared = await host.use(() => host.isShared());
      const edited = editTopology(host.source.text, host.source.file, body);
      const outcome = (reason: string | null): EditResult => ({
        applied: !reason,
        reason,
        yaml: edited.excerpt,
      });
      return operations.start('apply', body.name, async () => {
        if (isShared)
          return outcome('Other workers may run this topology, and all must have the same one.');
        try {
          await host.apply(edited);
          return outcome(null);
        } catch (error) {
          if (!NOT_WRITABLE.includes(codeOf(error) ?? '')) throw error;
          return outcome("This worker can't write to its topology file.");
        }
      });
    },
  }),
];

import { SAMPLED_KEYS } from '../../src/app/overview/pending-summary.js';
import { MAX_SEARCHED } from '../../src/app/overview/recent-records.js';
import { MAX_SHOWN_CHARACTERS } from '../../src/app/overview/text-record.js';
import { KEPT_MS, MAX_WAITING_UPLOADS } from '../../src/app/uploads.js';
import { MAX_WRITE_BYTES } from '../../src/events/write-marks.js';
import { MAX_BLOCK_MB } from '../../src/formats/avro-table.js';
import { FREE_EXPANSION_BYTES, MAX_EXPANSION } from '../../src/formats/content.js';
import { MAX_ROW_LENGTH } from '../../src/formats/table.js';
import { MAX_STRINGS_MB } from '../../src/formats/xlsx-workbook.js';
import { MAX_NAME_BYTES } from '../../src/land/land-file.js';
import { MAX_RECORD_BYTES } from '../../src/log/event-log.js';
import { MAX_UNPACKED_BYTES } from '../../src/log/kafka/compression.js';
import { MAX_HELD_BYTES } from '../../src/monitor/monitor-rules.js';
import { MAX_JSON_BYTES } from '../../src/server/api.js';
import { MAX_KEPT, MAX_RUNNING } from '../../src/server/operations.js';
import { MAX_UPLOAD_BYTES } from '../../src/server/routes/land.js';
import { MAX_BATCH_BYTES } from '../../src/server/routes/writes.js';
import { MAX_COLUMNS, tableSchema } from '../../src/topology/monitor-schema.js';
import { MAX_PARTITIONS } from '../../src/topology/topology-schema.js';
import { table } from './markdown.js';

const HOUR_MS = 3_600_000;
const UNITS = { GiB: 2 ** 30, MiB: 2 ** 20, MB: 1e6, bytes: 1 };

const count = (value: number): string => value.toLocaleString('en');

function size(bytes: number): string {
  const [unit, unitBytes] = Object.entries(UNITS).find(([, each]) => bytes % each === 0)!;
  return `${count(bytes / unitBytes)} ${unit}`;
}

const { maxPending, maxQueue } = tableSchema.parse({ columns: { id: 'string' } });

const STREAM_LIMITS = [
  [
    'A write',
    size(MAX_WRITE_BYTES),
    '`write` and the library refuse it; in the log it is a dead letter',
  ],
  [
    'A tuple or an event',
    `${size(MAX_RECORD_BYTES)}, or the \`max.message.bytes\` of a topic made beforehand`,
    'A tuple is a dead letter',
  ],
  [
    'A compressed batch of input',
    `${size(MAX_UNPACKED_BYTES)} unpacked`,
    'One dead letter names its offsets',
  ],
  [
    "Keys in a monitor's partition",
    `\`maxPending\`, by default ${count(maxPending)}`,
    'The oldest [expires](monitors.md#expiry)',
  ],
  ['Values in a queue', `\`maxQueue\`, by default ${count(maxQueue)}`, 'The oldest expires'],
  ["Memory of a monitor's partition", size(MAX_HELD_BYTES), 'The oldest key expires'],
  ['Columns in a table', count(MAX_COLUMNS), 'The topology is refused'],
  ['Partitions', count(MAX_PARTITIONS), 'The topology is refused'],
];

const FILE_LIMITS = [
  ["A file's name", size(MAX_NAME_BYTES)],
  ['A row of text', `${count(MAX_ROW_LENGTH)} characters`],
  [
    'Unpacking gzip, xlsx or Avro',
    `${MAX_EXPANSION} times the file's size, or ${size(FREE_EXPANSION_BYTES)} if that is more`,
  ],
  ['An Avro block', `${MAX_BLOCK_MB} MB`],
  ["An xlsx file's shared strings", `${MAX_STRINGS_MB} MB`],
];

const HTTP_LIMITS = [
  ['A batch of writes', size(MAX_BATCH_BYTES)],
  ['Any other JSON body', size(MAX_JSON_BYTES)],
  [
    'Uploads',
    `${size(MAX_UPLOAD_BYTES)} each; ${MAX_WAITING_UPLOADS} may wait, each for ${KEPT_MS / HOUR_MS} hours`,
  ],
  ['Operations', `${MAX_RUNNING} at once; the last ${MAX_KEPT} are remembered`],
  [
    'One search of audit or dead letters',
    `${count(MAX_SEARCHED)} offsets, and then it says where to go on`,
  ],
  ['A value in a tail or a search', `Cut at ${count(MAX_SHOWN_CHARACTERS)} characters`],
  ['"Most often missing" and growing queues', `Judged from the oldest ${count(SAMPLED_KEYS)} keys`],
];

export const limitReference = (): string[] => [
  '## Streams',
  table(['What', 'Limit', 'Past it'], STREAM_LIMITS),
  '## Files',
  table(['What', 'Limit'], FILE_LIMITS),
  '## The console and the HTTP API',
  table(['What', 'Limit'], HTTP_LIMITS),
];

import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { withDuckDb } from '../../src/duckdb/duckdb.js';
import type { Suite } from '../harness/suite.js';
import { type Case, NEAR_BARE } from './bench-lake.js';
import { delta } from './delta.js';
import { besideOnePattern, inProportion } from './many-files.js';
import { besideDlt, besideDuckDb, besideFastexcel } from './one-file.js';
import { WIDE_ORDERS, WORDY_ORDERS } from './orders.js';
import { overlapping } from './overlap.js';
import { stagingTuples } from './tuples.js';

const US_DATE = '%-m/%-d/%Y';
const US_TIME = `${US_DATE} %-I:%M:%S %p`;

const CASES: Record<string, Case> = {
  csv: besideDuckDb({ rows: 5_000_000 }),
  'wide-csv': besideDuckDb({ rows: 1_000_000, orders: WIDE_ORDERS }),
  'quoted-csv': besideDuckDb({ rows: 3_000_000, orders: WORDY_ORDERS, options: ', FORCE_QUOTE *' }),
  'us-csv': besideDuckDb({
    rows: 3_000_000,
    options: `, DATEFORMAT '${US_DATE}', TIMESTAMPFORMAT '${US_TIME}'`,
    readOptions: `, dateformat = '${US_DATE}', timestampformat = '${US_TIME}'`,
  }),
  'bad-row': besideDuckDb({
    rows: 1_000_000,
    badRow: 'ORD-X,none,product 1,1,1.00,2026-01-01,2026-01-01 00:00:00,open',
    readOptions: ', ignore_errors = true',
    settings: { maxBadRows: 1 },
  }),
  'empty-key': besideDuckDb({
    rows: 1_000_000,
    badRow: ',1,product 1,1,1.00,2026-01-01,2026-01-01 00:00:00,open',
    peerFilter: 'WHERE order_id IS NOT NULL',
    settings: { maxBadRows: 1 },
  }),
  'intraday-csv': besideDuckDb({ rows: 2_000_000, settings: { mode: 'intraday' } }),
  'intraday-overlap': overlapping(2_000_000),
  'json-lines': besideDuckDb({
    rows: 2_000_000,
    format: 'json',
    readOptions: ", format = 'newline_delimited'",
  }),
  'json-array': besideDuckDb({
    rows: 2_000_000,
    format: 'json',
    options: ', ARRAY true',
    readOptions: ", format = 'array'",
  }),
  parquet: besideDuckDb({ rows: 5_000_000, format: 'parquet' }),
  xlsx: besideFastexcel(200_000),
  'small-file': besideDuckDb({ rows: 1000, rounds: 7 }),
  'tiny-files': besideOnePattern(5000),
  tuples: stagingTuples(1_000_000),
  dlt: besideDlt(5_000_000, 'parquet'),
  'dlt-delta': besideDlt(5_000_000, 'delta'),
  memory: besideDuckDb(
    { rows: 51_000_000, rounds: 1 },
    { target: NEAR_BARE, limits: { residentBytes: 2e9 } },
  ),
  delta: delta(10_000_000, ['order_id']),
  'delta-without-key': delta(10_000_000, []),
  'files-in-proportion': inProportion(5000, 'numbered'),
  'batches-in-proportion': inProportion(500, 'dated'),
};

export const suite: Suite = {
  cases: Object.keys(CASES),
  async *run(options) {
    for (const name of options.cases) {
      const scratch = await mkdtemp(join(options.scratch, `${name}-`));
      const result = await withDuckDb({ timezone: 'UTC', spillFolder: scratch }, (database) =>
        CASES[name]!({ ...options, scratch, database }),
      );
      await rm(scratch, { recursive: true });
      yield { case: name, ...result };
    }
  },
};

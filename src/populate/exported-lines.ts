import { open, rm } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { Column, ColumnType } from '../columns/column-type.js';
import type { DuckDb } from '../duckdb/duckdb.js';
import { sqlName, sqlWritePath } from '../duckdb/sql-text.js';

const CHUNK_BYTES = 512 * 1024;
const POLL_MS = 2;
const LINE_FEED = 0x0a;
const ESCAPES = [
  ['chr(92)', '\\\\'],
  ['chr(9)', '\\t'],
  ['chr(10)', '\\n'],
  ['chr(13)', '\\r'],
];

/** Dates and timestamps are in ISO 8601, or are days and microseconds since 2000, as PostgreSQL stores them. */
export type Times = 'printed' | 'counts';

const MICROS_BEFORE_2000 = Date.UTC(2000, 0) * 1000;

function fieldSql(value: string, type: ColumnType, times: Times): string {
  switch (type.kind) {
    case 'string': {
      const escaped = ESCAPES.reduce(
        (sql, [from, to]) => `replace(${sql}, ${from}, '${to}')`,
        value,
      );
      const needsEscapes = ESCAPES.map(([from]) => `contains(${value}, ${from})`).join(' OR ');
      return `CASE WHEN ${needsEscapes} THEN ${escaped} ELSE ${value} END`;
    }
    case 'boolean':
      return `${value}::TINYINT`;
    case 'decimal':
      // DuckDB prints .50 where the type has no room for a whole part.
      return type.scale === type.precision ? `replace(${value}::VARCHAR, '.', '0.')` : value;
    case 'date':
      return times === 'counts' ? `${value} - DATE '2000-01-01'` : value;
    case 'timestamp':
      if (times === 'counts') return `epoch_us(${value}) - ${MICROS_BEFORE_2000}`;
      return `strftime(make_timestamp(epoch_us(${value})), '%Y-%m-%dT%H:%M:%S.%fZ')`;
    default:
      return value;
  }
}

export interface Export {
  readonly select: string;
  readonly columns: readonly Column[];
  readonly times: Times;
  /** A file to make, and to remove at the end. */
  readonly path: string;
  /** Gets the number of rows, as soon as DuckDB has written them all. */
  readonly onCounted: (rows: number) => void;
}

/**
 * Rows as whole lines of PostgreSQL's text format: tabs between fields, `\N` for null, and
 * backslash escapes. DuckDB writes them on its own threads, and they are read as the file grows.
 */
export async function* exportedLines(duckDb: DuckDb, job: Export): AsyncGenerator<Buffer> {
  const fields = job.columns.map(({ name, type }) => fieldSql(sqlName(name), type, job.times));
  const file = await open(job.path, 'w+', 0o600);
  let isWritten = false;
  const writing = duckDb
    .run(
      `COPY (SELECT ${fields.join(', ')} FROM (${job.select})) TO ${sqlWritePath(job.path)}
       (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '', NULLSTR '\\N',
        NEW_LINE '\\n', USE_TMP_FILE false)`,
    )
    .then(job.onCounted);
  const ended = writing
    .catch(() => {})
    .then(() => {
      isWritten = true;
    });
  try {
    for (let position = 0, size = CHUNK_BYTES; ;) {
      const wasWritten = isWritten;
      if (wasWritten) await writing;
      const chunk = Buffer.allocUnsafeSlow(size);
      const { bytesRead } = await file.read(chunk, 0, size, position);
      // DuckDB's threads write out of order, and what is still missing reads as zeros.
      const gap = wasWritten ? -1 : chunk.subarray(0, bytesRead).indexOf(0);
      const sureBytes = gap < 0 ? bytesRead : gap;
      const end = chunk.subarray(0, sureBytes).lastIndexOf(LINE_FEED) + 1;
      position += end;
      if (end > 0) yield chunk.subarray(0, end);
      else if (sureBytes === size) size *= 2;
      else if (wasWritten) return;
      else await Promise.race([ended, delay(POLL_MS)]);
    }
  } finally {
    if (!isWritten) duckDb.connection.interrupt();
    await ended;
    await file.close();
    await rm(job.path, { force: true });
  }
}

export function countLines(lines: Buffer): number {
  let count = 0;
  for (let at = lines.indexOf(LINE_FEED); at >= 0; at = lines.indexOf(LINE_FEED, at + 1)) count++;
  return count;
}

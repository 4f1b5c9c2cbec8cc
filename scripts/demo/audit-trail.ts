type AuditEvent = Record<string, unknown>;

const count = (rows: unknown): string => Number(rows).toLocaleString('en');

function summaryOf(event: AuditEvent): string {
  switch (event.kind) {
    case 'DIQM':
      return `file ${event.file} ${event.status}, sha256 ${String(event.sha256).slice(0, 12)}…`;
    case 'DPQM':
      return `batch ${event.batch} ${event.status}: ${count(event.read)} rows read, ${count(event.staged)} new`;
    default:
      return `${event.localTable} ${event.status}: ${count(event.inserted)} rows in, ${count(event.removed)} out`;
  }
}

/** An event has too many fields for a terminal's width, so this shows a few. */
export function auditLine(event: AuditEvent): string {
  const time = String(event.recordedAt ?? event.at).slice(11, 23);
  return `${time}  ${String(event.kind).padEnd(8)}  ${summaryOf(event)}`;
}

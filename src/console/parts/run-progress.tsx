import type { JSX } from 'preact';
import type { OperationReport } from '../../app/reports.js';
import { whole } from '../wording.js';

export function RunProgress({
  what,
  progress,
}: {
  what: string;
  progress: OperationReport['progress'];
}): JSX.Element {
  const { inserted = 0, total = 0 } = progress ?? {};
  return (
    <div class="progress">
      <span>
        {what}
        {total > 0 && `: ${whole(inserted)} of ${whole(total)} rows`}
      </span>
      {total > 0 ? (
        <progress aria-label={what} value={inserted} max={total} />
      ) : (
        <progress key="unknown" aria-label={what} />
      )}
    </div>
  );
}

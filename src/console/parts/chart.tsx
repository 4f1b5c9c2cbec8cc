import type { JSX } from 'preact';
import type { PulsePoint } from '../../app/reports.js';
import { compact, duration, whole } from '../wording.js';
import { Figure } from './page.js';

const [WIDTH, HEIGHT] = [240, 48];

interface ChartProps {
  readonly label: string;
  readonly history: readonly PulsePoint[];
  readonly figure: Exclude<keyof PulsePoint, 'timeMs'>;
}

/** A figure's latest value, over its recent past. */
export function Chart({ label, history, figure }: ChartProps): JSX.Element {
  const points = history.flatMap((point) =>
    point[figure] === null ? [] : [[point.timeMs, point[figure]] as const],
  );
  const [startMs = 0] = points[0] ?? [];
  const [endMs = 0, latest] = points.at(-1) ?? [];
  const peak = Math.max(0, ...points.map(([, value]) => value));
  const line = points
    .map(([timeMs, value]) => {
      const x = ((timeMs - startMs) / (endMs - startMs)) * WIDTH;
      return `${x.toFixed(1)},${(HEIGHT - 1 - (value / (peak || 1)) * (HEIGHT - 4)).toFixed(1)}`;
    })
    .join(' ');
  const hasPast = endMs > startMs;
  return (
    <Figure
      label={label}
      value={latest === undefined ? '–' : (latest < 10 ? compact : whole)(latest)}
    >
      <svg
        class="chart"
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        aria-hidden="true"
      >
        {hasPast && <polygon points={`0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}`} />}
        {hasPast && <polyline points={line} />}
      </svg>
      <p class="hint small">
        {hasPast ? `Peak ${compact(peak)} in the last ${duration(endMs - startMs)}` : 'Collecting…'}
      </p>
    </Figure>
  );
}

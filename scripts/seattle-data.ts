import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** NOAA's 1981-2010 hourly normals for Seattle, as the vega-datasets package has them. */
export const SEATTLE_CSV = resolve(
  import.meta.dirname,
  '../node_modules/vega-datasets/data/seattle-weather-hourly-normals.csv',
);

export const SENSORS = ['pressure', 'temperature', 'wind'] as const;

export type Hour = { date: string } & Record<(typeof SENSORS)[number], number>;

export function seattleHours(): Hour[] {
  const [, ...lines] = readFileSync(SEATTLE_CSV, 'utf8').trim().split(/\r?\n/);
  return lines.map((line) => {
    const [date, pressure, temperature, wind] = line.split(',');
    return {
      date: date!,
      pressure: Number(pressure),
      temperature: Number(temperature),
      wind: Number(wind),
    };
  });
}

/** One sensor's readings as JSON Lines. */
export const readingsOf = (sensor: (typeof SENSORS)[number]): string =>
  seattleHours()
    .map((hour) => `${JSON.stringify({ date: hour.date, [sensor]: hour[sensor] })}\n`)
    .join('');

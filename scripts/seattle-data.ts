import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** NOAA's data is in the public domain, and comes here with the vega-datasets package. */
const linesOf = (file: string): string[] =>
  readFileSync(resolve(import.meta.dirname, '../node_modules/vega-datasets/data', file), 'utf8')
    .trim()
    .split(/\r?\n/);

export const SENSORS = ['pressure', 'temperature', 'wind'] as const;

export type Hour = { date: string } & Record<(typeof SENSORS)[number], number>;

/** The 1981-2010 hourly normals for Seattle. */
export function seattleHours(): Hour[] {
  const [, ...lines] = linesOf('seattle-weather-hourly-normals.csv');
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

/** Seattle's daily observations of some years from 2012 to 2015, as CSV. */
export function observationsOf(firstYear: number, lastYear: number): string {
  const [header, ...lines] = linesOf('seattle-weather.csv');
  const wanted = lines.filter((line) => {
    const year = Number(line.slice(0, 4));
    return year >= firstYear && year <= lastYear;
  });
  return `${[header, ...wanted].join('\n')}\n`;
}

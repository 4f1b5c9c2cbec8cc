import { deepStrictEqual } from 'node:assert';
import { observationsOf, readingsOf, SENSORS, seattleHours } from '../seattle-data.js';
import { auditLine } from './audit-trail.js';
import { confirm, heading, say, type Terminal } from './terminal.js';

function correlate(terminal: Terminal): void {
  heading('1. Three sensors report on their own, and a monitor joins them by the hour');
  for (const sensor of SENSORS)
    terminal.show(['write', 'weather', terminal.save(`${sensor}.jsonl`, readingsOf(sensor))]);
  terminal.show(['run', '--drain']);
  terminal.show(['read', 'tuples.complete_hour'], 4);
  const tuples = terminal
    .rows(['read', 'tuples.complete_hour'])
    .map(({ _id, date, ...readings }) => ({ date: String(date).slice(0, 19), ...readings }))
    .sort((one, other) => one.date.localeCompare(other.date));
  deepStrictEqual(tuples, seattleHours());
  confirm(`The ${tuples.length.toLocaleString('en')} tuples equal the source's rows.`);

  heading('2. The tuples are in the lake too, ready for SQL');
  terminal.show(['query', 'SELECT count(*) AS hours, max(temperature) AS warmest FROM hours']);
}

function loadAndClear(terminal: Terminal): void {
  const load = (file: string, firstYear: number, lastYear: number): void => {
    terminal.show(['ingest', 'days', terminal.save(file, observationsOf(firstYear, lastYear))]);
    terminal.show(['populate', 'daily']);
  };
  const view = ['view', 'daily', '--sort', 'date'];

  heading('3. Files of daily observations land, and a local table fills');
  load('2012-2014.csv', 2012, 2014);
  const before = terminal.rows(view);
  const beforeTime = new Date().toISOString();
  say('The next file overlaps the first by a year, and only its new days are staged:');
  load('2014-2015.csv', 2014, 2015);

  heading('4. A clear takes the table back to before the second load');
  terminal.show(['clear', 'daily', '--after', beforeTime, '--yes']);
  deepStrictEqual(terminal.rows(view), before);
  confirm(`Its ${before.length.toLocaleString('en')} rows equal those it had then.`);
}

/** Throws when a command fails, or a result is not what it should be. */
export function tellStory(terminal: Terminal): void {
  correlate(terminal);
  loadAndClear(terminal);
  heading('5. Every step is on the audit topic');
  say(terminal.rows(['read', 'audit']).map(auditLine).join('\n'));
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterAll, describe, expect, test } from 'vitest';
import { WriteLines } from '../../src/app/write-lines.js';
import { ORDERS, PLANT, projectOf, Served, SOON } from '../server/served.js';
import { launchChromium } from '../services/chromium.js';
import { optional } from '../services/optional.js';
import { Tab } from './tab.js';

const browser = await optional('Chromium', launchChromium, (reason) => console.warn(reason));
afterAll(() => browser?.close());

const MARKUP = '<img src=x onerror=alert(1)>';
const open = (served: Served, page: string): Promise<Tab> =>
  Tab.open(browser!, `${served.url}/#/${page}`);
const ordersCsv = (first: number, count: number): string =>
  `id,customer,amount\n${Array.from({ length: count }, (_, at) => `${first + at},Customer ${at % 7},${at}.50\n`).join('')}`;

async function downloaded(tab: Tab, link: string): Promise<[name: string, text: string]> {
  const [download] = await Promise.all([
    tab.page.waitForEvent('download'),
    tab.press(link, 'link'),
  ]);
  return [download.suggestedFilename(), readFileSync(await download.path(), 'utf8')];
}

describe.skipIf(!browser)('the console in Chromium', { timeout: 180_000 }, () => {
  test('Flow and Monitors follow writes to their tuples and expiries', async () => {
    const served = await Served.start(
      projectOf(PLANT.replace('    key:', '    maxPending: 2\n    key:') + ORDERS),
    );
    const tab = await open(served, 'monitors');
    await tab.sees('No key is waiting.');
    await tab.type('device (key)', MARKUP);
    await tab.type('temperature', 'hot\n');
    await tab.sees(/"hot".*Nothing was written/);
    await tab.page.keyboard.press('Control+a');
    await tab.type('temperature', '81.5\n');
    await expect
      .poll(async () => (await tab.rows('Waiting keys'))[0]?.slice(1, 4), SOON)
      .toEqual(['pressure', MARKUP, '81.5']);
    await tab.type('pressure', '2');
    await tab.type('cycles', '9007199254740993\n');
    await expect
      .poll(async () => (await tab.rows('Latest tuples and expiries'))[0]?.slice(1), SOON)
      .toEqual(['tuple', MARKUP, '81.5', '2', '9007199254740993']);
    await served.post(
      '/api/tables/press/writes',
      ['a', 'b', 'c'].map((device) => ({ device, pressure: 1 })),
    );
    await tab.sees('maxPending; lacked temperature');
    await tab.sees('2 keys');
    await tab.check('monitors');

    await tab.press('Flow', 'link');
    await tab.sees('Every pipeline is running.');
    await tab.reach(tab.page.getByRole('link', { name: /press_ready.*2 pending/ }));
    await tab.check('flow');
    await tab.page.keyboard.press('Enter');
    await tab.sees('Waiting keys');
    served.worker.process.kill('SIGTERM');
    await tab.sees("The worker doesn't answer");
    await tab.check('error');
  });

  test('the editor previews, cancels and finishes', async () => {
    const served = await Served.start(projectOf(PLANT));
    const text = (): string => readFileSync(join(served.project.folder, 'lakeweir.yaml'), 'utf8');
    const before = text();
    await served.post(
      '/api/tables/press/writes',
      ['a', 'b', 'c'].map((device) => ({ device, temperature: 70 })),
    );
    const tab = await open(served, 'edit/press_ready');
    await tab.press('pressure', 'checkbox');
    await tab.press('Validate and preview');
    await tab.sees('3 tuples, 0 expired');
    await tab.sees('0 tuples, 0 expired');
    await tab.check('editor');
    await tab.press('Cancel', 'link');
    await tab.sees('Watches temperature, pressure');
    expect(text()).toBe(before);

    await tab.press('New monitor', 'link');
    await tab.type('Name', 'oven_hot');
    await tab.type('Table', 'A');
    await tab.type('Table name', 'oven');
    await tab.type('Column 1', 'id');
    await tab.type('Column 2', 'heat');
    await tab.type('Type 2', 'duble');
    await tab.press('heat', 'checkbox');
    await tab.press('Delete on get', 'checkbox');
    await tab.type('Comment', 'Each reading.');
    await tab.press('Finish');
    await tab.sees(/tables\.oven\.columns\.heat/);
    await tab.check('editor-table');
    await tab.type('Type 2', 'double');
    await tab.press('Finish');
    await tab.sees('Watches heat in table oven. Each reading.');
    expect(text()).toContain('key: [device]   # one record a machine');
    expect(text()).toContain(
      'oven_hot:\n    table: oven\n    watch: [heat]\n    deleteOnGet: false\n',
    );
    await tab.type('id (key)', 'o1');
    await tab.type('heat', '200\n');
    await expect
      .poll(async () => (await tab.rows('Latest tuples and expiries'))[0]?.slice(1), SOON)
      .toEqual(['tuple', 'o1', '200']);
  });

  test('Land takes a drop, holds a late part and settles it, and Audit finds it', async () => {
    const served = await Served.start(projectOf(ORDERS));
    const tab = await open(served, 'land');
    await tab.sees('No file has been processed yet.');
    const [name, csv] = ['März (1) 2026-03-04.csv', ordersCsv(1, 3)];
    const dataTransfer = await tab.page.evaluateHandle(
      `{ const data = new DataTransfer(); data.items.add(new File([${JSON.stringify(csv)}], ${JSON.stringify(name)})); data }`,
    );
    await tab.page.getByRole('region', { name: 'Upload' }).dispatchEvent('drop', { dataTransfer });
    await tab.sees('Batch 1 read 3 rows and staged 3.');
    expect(await downloaded(tab, name)).toEqual([name, csv]);

    const [chooser] = await Promise.all([
      tab.page.waitForEvent('filechooser'),
      tab.press('Choose files'),
    ]);
    await chooser.setFiles(served.project.file('late_2026-03-04.csv', ordersCsv(4, 2)));
    await tab.sees('would be a second overwrite');
    expect(await tab.page.locator('.notice').allInnerTexts()).not.toContainEqual(
      expect.stringContaining('lakeweir ingest'),
    );
    await tab.press('Run now');
    await tab.sees('1 file stayed in Land');
    await tab.check('land');
    await tab.press('Flow', 'link');
    await tab.sees(': 1 file is held.');
    await tab.press('Land orders', 'link');
    await tab.press('Add, as a late part');
    await tab.press('Go ahead');
    await tab.sees('No file is waiting.');
    await expect
      .poll(async () => (await tab.rows('DPQM')).map((row) => row[2]), SOON)
      .toEqual(['intraday', 'end-of-day']);
    expect(await served.get('/api/entities/orders/count')).toEqual({ count: 5 });

    await tab.sees('Batch 2 read 2 rows');
    await tab.press('Audit', 'link');
    await tab.sees('Batch 2: 2 rows read, 2 staged');
    await tab.check('audit');
    await tab.type('Words to find', 'LATE_ held\n');
    await expect
      .poll(async () => (await tab.rows('Audit events')).map((row) => row[3]), SOON)
      .toEqual(['held']);
    await tab.press('Open');
    await tab.sees('sha256');
  });

  test('the Data Populator checks, inserts with progress and clears, and the viewer shows the rows', async () => {
    const served = await Served.start(projectOf(ORDERS));
    await served.ingest('a_2026-03-04.csv', ordersCsv(1, 120));
    const tab = await open(served, 'populator');
    await tab.sees('1990-01-01T00:00:00.000Z');
    await tab.press('Check for new records');
    await tab.press('Insert 120 records');
    await tab.sees('Inserted 120 records');
    const between = new Date().toISOString();

    await tab.press('View data', 'link');
    await tab.sees('Rows 1 to 50 of 120');
    await tab.press('Next');
    await tab.sees('Rows 51 to 100 of 120');
    await tab.type('Column', 'customer');
    await tab.type('Value', 'Customer 3\n');
    await tab.sees('Rows 1 to 17 of 17');
    await tab.press('amount');
    await tab.press('amount');
    await expect
      .poll(async () => (await tab.rows('Data'))[0]?.slice(0, 3), SOON)
      .toEqual(['116', 'Customer 3', '115.50']);
    await tab.check('data');
    const [, csv] = await downloaded(tab, 'Export CSV');
    expect(csv.trim().split('\n')).toHaveLength(18);
    await tab.type('Table', 'orders (');
    await tab.sees('as_of_date');
    await tab.sees('Rows 1 to 50 of 120');

    await served.ingest('a_2026-03-05.csv', ordersCsv(1000, 1_000_000));
    await tab.press('Data Populator', 'link');
    await tab.press('Check for new records');
    await tab.glimpses(/populate: [\d,]+ of 1,000,000 rows/, async () => {
      await tab.press('Insert 1,000,000 records');
      await tab.sees('Inserted 1,000,000 records');
    });
    await tab.page.getByLabel('Or pick it, in UTC').fill('2026-03-04T08:05');
    await expect
      .poll(() => tab.page.getByLabel('Timestamp to clear from').inputValue())
      .toBe('2026-03-04T08:05:00.000Z');
    await tab.check('populator');
    await tab.type('Timestamp to clear from', `${between}\n`);
    await tab.sees('Rows that come back');
    await tab.check('clear');
    await tab.press('Clear 1,000,000 rows');
    await tab.sees('Cleared 1,000,000 rows, and restored 120.');
    const database = new DatabaseSync(join(served.project.folder, '.lakeweir/local.db'), {
      readOnly: true,
    });
    expect(database.prepare('SELECT count(*) AS rows FROM orders_local').get()!.rows).toBe(120);
    database.close();

    await tab.press('Table status', 'link');
    await expect
      .poll(async () => (await tab.rows('Past runs')).map((row) => row[1]), SOON)
      .toEqual(['clear', 'populate', 'populate']);

    // Another process's run shows too. It is frozen, so that the page can't miss it.
    const other = served.project.start(['populate', 'orders_local']);
    await expect
      .poll(() => served.get('/api/local-tables/orders_local/runs'), { ...SOON, interval: 20 })
      .toMatchObject({ running: { total: 1_000_000 } });
    other.process.kill('SIGSTOP');
    await tab.sees(/populate: [\d,]+ of 1,000,000 rows/);
    await tab.check('status');
    other.process.kill('SIGCONT');
    await expect.poll(() => tab.rows('Past runs'), SOON).toHaveLength(4);
  });

  test('a dead letter is found, corrected and resubmitted', async () => {
    const project = projectOf(PLANT);
    const workspace = project.workspace();
    const table = workspace.topology.tables.get('press')!;
    // A producer whose idea of the table is wrong.
    const columns = table.columns.map((column) => ({
      ...column,
      type: { kind: 'string' as const },
    }));
    const lines = await WriteLines.create(await workspace.topics(), { ...table, columns });
    lines.add(Buffer.from('{"device":"a","temperature":"hot"}\n{"device":"b","pressure":"high"}'));
    await lines.publish().finally(() => lines.close());
    const served = await Served.start(project);
    const tab = await open(served, 'flow');
    await tab.press('2 dead letters', 'link');
    await tab.press('Resubmit all that wait');
    await tab.sees("2 letters still can't be used");
    await tab.check('dead-letters');
    await tab.type('Words to find', 'hot\n');
    await expect.poll(() => tab.rows('Dead letters'), SOON).toHaveLength(1);
    await tab.press('Open');
    await tab.reach(tab.page.getByLabel('Value, which you may correct'));
    await tab.page.keyboard.press('Control+a');
    await tab.page.keyboard.type('{"device":"a","temperature":90}');
    await tab.check('dead-letter');
    await tab.press('Resubmit');
    await tab.sees('Resubmitted 1 dead letter.');
    await expect
      .poll(() => served.get('/api/monitors/press_ready'), SOON)
      .toMatchObject({ oldest: [{ row: { temperature: '90' } }] });
    await expect.poll(() => served.get('/api/flow'), SOON).toMatchObject({ deadLetters: 1 });
  });

  test('signs in with a read-only token, and every page says what it lacks', async () => {
    const token = 'read-0123456789abcdef';
    const tab = await open(
      await Served.start(projectOf(''), { LAKEWEIR_READ_TOKEN: token }),
      'flow',
    );
    await tab.type('Token', 'wrong\n');
    await tab.sees('That is not a token');
    await tab.check('sign-in');
    await tab.page.keyboard.press('Control+a');
    await tab.type('Token', `${token}\n`);
    await tab.sees('The topology is empty.');
    for (const [page, sentence] of [
      ['Monitors', 'has no monitor'],
      ['Land', 'No entity takes files'],
      ['Data Populator', 'has no local table'],
      ['Data viewer', 'nothing is stored'],
      ['Table status', 'has no local table'],
      ['Audit', 'Nothing has been ingested'],
      ['Dead letters', 'No dead letter is waiting'],
    ]) {
      await tab.press(page!, 'link');
      await tab.sees(sentence!);
    }
    expect(
      await tab.page.getByRole('button', { name: 'Resubmit all that wait' }).isDisabled(),
    ).toBe(true);
    await tab.check('empty');

    // A request that is never answered.
    await tab.page.route('**/api/audit*', () => {});
    await tab.press('Audit', 'link');
    await tab.sees('Loading…');
    await tab.check('loading');
  });
});

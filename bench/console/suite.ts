import type { Browser, Page } from 'playwright-core';
import { launchChromium } from '../../test/services/chromium.js';
import type { Project } from '../harness/project.js';
import { readingLines } from '../harness/readings.js';
import { totalUsage } from '../harness/sides.js';
import type { CaseResult, Suite } from '../harness/suite.js';
import { measureSpan, type Usage } from '../harness/usage.js';
import { caughtUp, createPlant, SENSORS } from './plant.js';

const PENDING_KEYS = 1_000_000;
const ROWS = 10_000_000;
const ROUND_WRITES = 5_000_000;
/** Whether the console is open in each round. The order cancels a steady drift. */
const ROUNDS = [false, true, true, false];

/** By address, what shows once the page has its data. */
const PAGES = {
  flow: '.graph',
  monitors: '[aria-label="Waiting keys"]',
  'edit/ready': 'fieldset',
  land: '[aria-label="DPQM"]',
  populator: '.facts',
  status: '[aria-label="Past runs"]',
  'data/local-tables/orders_local': '[aria-label="Data"]',
  'data/entities/orders': '[aria-label="Data"]',
  audit: '[aria-label="Audit events"]',
  'dead-letters': '.records .empty:not(.loading)',
} as const;

/** In a new tab with an empty cache. The time is the browser's own, from the start of navigation. */
async function open(
  browser: Browser,
  url: string,
  address: keyof typeof PAGES,
): Promise<[Page, number]> {
  const page = await browser.newPage();
  await page.addInitScript(`globalThis.shown = new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector(${JSON.stringify(PAGES[address])})) resolve(performance.now());
  }).observe(document, { childList: true, subtree: true }))`);
  await page.goto(`${url}/#/${address}`);
  await page.locator(PAGES[address]).waitFor();
  return [page, Math.round(await page.evaluate<number>('shown'))];
}

/** The usage is the slowest page's. The very first request also loads the API, and is timed apart. */
function timePages(
  browser: Browser,
  plant: Project,
): Promise<{ usage: Usage; ms: Record<string, number> }> {
  return plant.serve(async (url, pid) => {
    const ms: Record<string, number> = {};
    const timeOf = async (address: keyof typeof PAGES): Promise<number> => {
      const [page, shownMs] = await open(browser, url, address);
      await page.waitForLoadState('networkidle');
      await page.close();
      return shownMs;
    };
    const firstRequest = await timeOf('flow');
    const usage = await measureSpan(pid, async () => {
      for (const address of Object.keys(PAGES))
        ms[address] = await timeOf(address as keyof typeof PAGES);
    });
    return {
      usage: { ...usage, seconds: Math.max(...Object.values(ms)) / 1000 },
      ms: { firstRequest, ...ms },
    };
  });
}

/** One worker works off the same backlog several times, with and without Flow and Monitors open. */
async function timeBacklogs(browser: Browser, plant: Project, writes: number): Promise<CaseResult> {
  const backlog = await plant.file('backlog.jsonl', readingLines(Math.ceil(writes / 2), SENSORS));
  const rounds: [isOpen: boolean, Usage][] = [];
  await plant.serve(async (url, pid) => {
    const workOff = async (): Promise<Usage> => {
      await plant.command('write', 'readings', backlog);
      return measureSpan(pid, () => caughtUp(plant));
    };
    // Lets the JIT settle.
    await workOff();
    for (const isOpen of ROUNDS) {
      const tabs = isOpen
        ? [await open(browser, url, 'flow'), await open(browser, url, 'monitors')]
        : [];
      rounds.push([isOpen, await workOff()]);
      for (const [page] of tabs) await page.close();
    }
  });
  const total = (wanted: boolean): Usage =>
    totalUsage(rounds.flatMap(([isOpen, usage]) => (isOpen === wanted ? [usage] : [])));
  return {
    ...{ case: 'cost', count: (writes * ROUNDS.length) / 2, unit: 'writes', target: 0.95 },
    ...{ peerName: 'with no console open', lakeweir: total(true), peer: total(false) },
    details: {
      roundSeconds: rounds.map(([isOpen, { seconds }]) => [isOpen, Number(seconds.toFixed(2))]),
    },
  };
}

export const suite: Suite = {
  cases: ['pages', 'cost'],

  async *run({ scale, cases, scratch }) {
    const scaled = (count: number): number => Math.ceil(count * scale);
    const browser = await launchChromium();
    try {
      const plant = await createPlant(scratch, scaled(PENDING_KEYS), scaled(ROWS));
      if (cases.includes('pages')) {
        const small = await timePages(browser, await createPlant(scratch, 100, 100));
        const large = await timePages(browser, plant);
        yield {
          ...{
            case: 'pages',
            count: Object.keys(PAGES).length,
            unit: 'pages',
            measure: 'slowest first load',
            target: 0,
            limits: { seconds: 0.3 },
          },
          ...{ peerName: 'with 100 keys and rows', lakeweir: large.usage, peer: small.usage },
          details: { pageMs: large.ms, smallPageMs: small.ms },
        };
      }
      if (cases.includes('cost')) yield await timeBacklogs(browser, plant, scaled(ROUND_WRITES));
    } finally {
      await browser.close();
    }
  },
};

import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

const AXE: { source: string } = createRequire(import.meta.url)('axe-core');
const MAX_TABS = 150;
/** `LAKEWEIR_SCREENSHOTS=DIR` saves a picture of each state that is checked. */
const SCREENSHOTS = process.env.LAKEWEIR_SCREENSHOTS;

/** A browser tab that is worked by keyboard alone. A script error or a breach of the CSP fails the test. */
export class Tab {
  readonly page: Page;

  private constructor(page: Page) {
    this.page = page;
  }

  static async open(browser: Browser, url: string): Promise<Tab> {
    const page = await browser.newPage({ viewport: { width: 1400, height: 880 } });
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return new Tab(page);
  }

  /** Presses Tab until it has the focus. */
  async reach(target: Locator): Promise<void> {
    await target.waitFor();
    for (let presses = 0; presses < MAX_TABS; presses++) {
      if (await target.evaluate((element) => element.matches(':focus'))) return;
      await this.page.keyboard.press('Tab');
    }
    throw new Error(`Tab never reaches ${target}.`);
  }

  async press(name: string, role: 'button' | 'link' | 'checkbox' = 'button'): Promise<void> {
    await this.reach(this.page.getByRole(role, { name, exact: true, disabled: false }).first());
    await this.page.keyboard.press(role === 'checkbox' ? 'Space' : 'Enter');
  }

  /** In a list, typing chooses the option that starts so. */
  async type(label: string, text: string): Promise<void> {
    await this.reach(this.page.getByLabel(label, { exact: true }));
    await this.page.keyboard.type(text);
  }

  async sees(text: string | RegExp): Promise<void> {
    await this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Runs the work, during which the text must show, for however short a time. */
  async glimpses(text: RegExp, work: () => Promise<void>): Promise<void> {
    await this.page.evaluate(`globalThis.glimpsed = false; new MutationObserver(() => {
      glimpsed ||= ${text}.test(document.body.innerText);
    }).observe(document.body, { subtree: true, childList: true, characterData: true })`);
    await work();
    expect(await this.page.evaluate('glimpsed'), `${text} showed`).toBe(true);
  }

  /** The cells of a table's rows. */
  async rows(label: string): Promise<string[][]> {
    const rows = this.page.getByRole('region', { name: label, exact: true }).locator('tbody tr');
    return (await rows.allInnerTexts()).map((row) => row.split('\t').map((cell) => cell.trim()));
  }

  /** Runs axe on what is shown now, light and dark. */
  async check(name: string): Promise<void> {
    if (await this.page.evaluate('typeof axe === "undefined"'))
      await this.page.evaluate(AXE.source);
    for (const colorScheme of ['dark', 'light'] as const) {
      await this.page.emulateMedia({ colorScheme });
      if (SCREENSHOTS)
        await this.page.screenshot({
          path: join(SCREENSHOTS, `${name}-${colorScheme}.png`),
          caret: 'initial',
        });
      const violations = await this.page.evaluate(
        `axe.run({ preload: false, resultTypes: ['violations'] }).then(({ violations }) =>
           violations.flatMap(({ id, nodes }) => nodes.map((node) => id + ': ' + node.html + node.failureSummary)))`,
      );
      expect.soft(violations, `${name}, ${colorScheme}`).toEqual([]);
    }
  }
}

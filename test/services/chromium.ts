import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Starts the Chromium that is on PATH. Nothing is downloaded. */
export async function launchChromium(): Promise<Browser> {
  const executablePath = NAMES.flatMap((name) =>
    (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)),
  ).find((path) => existsSync(path));
  if (!executablePath) throw new Error(`None of ${NAMES.join(', ')} is on PATH.`);
  return chromium.launch({ executablePath });
}

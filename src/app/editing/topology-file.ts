import { readFile, realpath } from 'node:fs/promises';
import { LakeweirError } from '../../diagnostics/errors.js';
import { saveFile } from '../save-file.js';

/** Replaces a file's text whole, if that is still the expected one. It keeps its mode, and a link stays a link. */
export async function replaceText(file: string, expected: string, text: string): Promise<void> {
  const path = await realpath(file);
  if ((await readFile(path, 'utf8')) !== expected) {
    throw new LakeweirError(
      `${file} has changed since this worker loaded it, so nothing was saved. Restart the worker, then edit again.`,
    );
  }
  await saveFile(path, [text]);
}

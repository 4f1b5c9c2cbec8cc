import { JsonScanner } from './json-scanner.js';

/** A printed row's values as JSON text, since JSON.parse would round longs. */
export function printedValues(line: string): Map<string, string> {
  const bytes = Buffer.from(line);
  const scanner = new JsonScanner();
  const values = new Map<string, string>();
  scanner.open(bytes, 0, bytes.length);
  while (scanner.nextField()) {
    const name = scanner.text();
    const kind = scanner.value();
    values.set(
      name,
      kind === 'null' ? kind : kind === 'string' ? JSON.stringify(scanner.text()) : scanner.text(),
    );
  }
  return values;
}

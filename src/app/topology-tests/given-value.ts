import { type Document, visit } from 'yaml';

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** A number as it was written, since YAML would round a long and drop a decimal's zeros. */
class WrittenNumber {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }
}

export function keepNumbersAsWritten(document: Document): void {
  visit(document, {
    Scalar(role, node) {
      if (role !== 'key' && typeof node.value === 'number')
        node.value = new WrittenNumber(node.source!);
    },
  });
}

/** What JSON would not take as a number, such as 007, is text. */
export function jsonOf(value: unknown): string {
  if (value instanceof WrittenNumber)
    return JSON_NUMBER.test(`${value}`) ? `${value}` : JSON.stringify(`${value}`);
  if (Array.isArray(value)) return `[${value.map(jsonOf)}]`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, each]) => `${JSON.stringify(name)}:${jsonOf(each)}`)}}`;
}

/** A single value's own text, or JSON for a nested one. */
export const textOf = (value: unknown): string =>
  typeof value === 'string' || value instanceof WrittenNumber ? `${value}` : jsonOf(value);

import { createHash } from 'node:crypto';
import type { Batch } from './batch-plan.js';
import type { Site } from './site.js';

const DIGITS = 12;

export const fingerprint = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, DIGITS);

/** Changes with the rules by which files are read, and not with how they are batched or kept. */
export function metamodelVersion({ entity, zone }: Site): string {
  const { name, mode, files, delta, settle, completeWhen, nameDates, ...rest } = entity;
  const { sameDate, identifyBy, archive, retention, comment, ...rules } = rest;
  return fingerprint(rules, zone.name);
}

/** Changes with anything that could make a failed batch succeed. */
export function attemptOf({ entity, zone }: Site, { asOf, mode, files }: Batch): string {
  const states = files.map(({ name, identity, changedAtMs }) => [name, identity, changedAtMs]);
  return fingerprint(entity, zone.name, asOf, mode, states);
}

import { LakeweirError } from '../diagnostics/errors.js';

/** Another writer committed first. Nothing was stored: start again from a new snapshot. */
export class StageConflictError extends LakeweirError {}

/** What a cursor needs is gone: removed after `retention`, or part of another Stage. */
export class StageGapError extends LakeweirError {}

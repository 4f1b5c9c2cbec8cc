import { LakeweirError } from '../diagnostics/errors.js';

/** A refusal that only HTTP knows of. */
export class HttpError extends LakeweirError {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

import { isExpected } from './errors.js';

/** A `problem` stops work or loses data. A `warning` is a risk that may be meant. */
export type Verdict = readonly [status: 'ok' | 'warning' | 'problem', detail: string];

/** One line of a deployment's check. */
export interface Finding {
  readonly status: Verdict[0];
  readonly check: string;
  readonly subject: string;
  readonly detail: string;
}

/** Runs a check, which gives its verdicts or just a sentence for ok. An expected failure is a problem. */
export async function examine(
  check: string,
  subject: string,
  work: () => Promise<string | readonly Verdict[]>,
): Promise<Finding[]> {
  try {
    const outcome = await work();
    const verdicts: readonly Verdict[] = typeof outcome === 'string' ? [['ok', outcome]] : outcome;
    return verdicts.map(([status, detail]) => ({ status, check, subject, detail }));
  } catch (error) {
    if (!isExpected(error)) throw error;
    return [{ status: 'problem', check, subject, detail: error.message }];
  }
}

export const isProblem = ({ status }: Finding): boolean => status === 'problem';

import { once } from 'node:events';
import { createInterface, type Interface } from 'node:readline';
import { Background } from '../harness/background.js';
import { javaArgs } from '../harness/java.js';
import type { Job } from './job.js';
import { javaProperties } from './workload.js';

type ThroughputStep = 'load' | 'hold' | 'release';
type RestoreStep = 'begin' | 'probe' | 'complete' | 'await';
type LatencyStep = 'create' | 'paceWarmUp' | 'pace';
type Step = ThroughputStep | RestoreStep | LatencyStep | 'check';

/** The Java program in `driver/`, which feeds a side and watches its output. */
export class Driver {
  readonly #program: Background;
  readonly #answers: Interface;

  private constructor(program: Background) {
    this.#program = program;
    this.#answers = createInterface(program.child.stdout);
  }

  static async start(job: Job): Promise<Driver> {
    const properties = {
      name: job.name,
      input: job.input,
      output: job.output,
      brokers: job.brokers.join(','),
      registry: job.registry,
      schemaId: job.writeSchemaId,
      ...job.workload,
      warmUpKeys: job.warmUp.keys,
      warmUpPending: job.warmUp.pending,
      ...job.timed,
    };
    const args = [
      ...['-XX:+UseSerialGC', '-Xmn256m'],
      ...javaProperties(properties),
      ...(await javaArgs(new URL('driver', import.meta.url), 'driver.Main')),
    ];
    return new Driver(new Background({ name: 'The driver', command: 'java', args }));
  }

  /**
   * - `load` creates the topics and sends the warm-up.
   * - `hold` sends the timed input in a transaction that is left open.
   * - `release` makes the timed input visible, and waits for its last tuple.
   * - `check` compares all tuples with those expected, and answers with their count and digest.
   * - `begin` creates the topics, and leaves `timed.pending` keys waiting with one column each.
   * - `probe` empties the side's groups and completes a few of those keys; `complete` does the rest.
   * - `await` waits for the last tuple of what has been sent.
   * - `create` creates the topics. `paceWarmUp` and `pace` send at `timed.rate`, and answer with latencies.
   */
  async take(step: Step): Promise<string> {
    this.#program.child.stdin.write(`${step}\n`);
    const [answer] = await this.#program.during(once(this.#answers, 'line'));
    return answer;
  }

  /** Deletes the job's topics. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.#program.end();
  }
}

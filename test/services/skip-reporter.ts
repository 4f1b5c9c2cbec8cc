import type { Reporter, TestModule, Vitest } from 'vitest/node';

/** Ends a test run by naming the suites that were skipped, and the services that were missing. */
export class SkipReporter implements Reporter {
  #vitest!: Vitest;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    // A name filter skips tests too, and needs no explaining.
    if (this.#vitest.config.testNamePattern) return;
    const suites = new Set(modules.flatMap(skippedSuites));
    if (suites.size === 0) return;

    const reasons = this.#vitest.getRootProject().getProvidedContext().services?.reasons ?? [];
    const list = (title: string, items: Iterable<string>): string =>
      [title, ...items].join('\n').replaceAll('\n', '\n  ');
    this.#vitest.logger.log(list('Skipped:', suites));
    if (reasons.length > 0) this.#vitest.logger.log(list('Because:', reasons));
    this.#vitest.logger.log('docs/testing.md says how to run them.');
  }
}

function skippedSuites(module: TestModule): string[] {
  return [...module.children.allTests('skipped')].map((test) => {
    const wholeSuite = test.parent.type === 'suite' && test.parent.state() === 'skipped';
    return `${module.relativeModuleId} > ${wholeSuite ? test.parent.fullName : test.fullName}`;
  });
}

import { type AddCommand, type GlobalOptions, outputOf } from './invocation.js';
import { printable } from './text-table.js';

export const addTestCommand: AddCommand = (program) => {
  program
    .command('test')
    .description("run the topology's tests, with no broker and a manual clock")
    .argument('[files...]', 'every *.test.yaml beside the topology by default')
    .action(async (given: string[]) => {
      const { topology: path, logLevel } = program.opts<GlobalOptions>();
      const tests = await import('../app/topology-tests/run-tests.js');
      const { createLogger } = await import('../diagnostics/logger.js');
      const output = outputOf(program);
      const topology = tests.loadTopologyForTests(path);
      const files = given.length > 0 ? given : tests.testFilesBeside(path);
      const logger = createLogger(logLevel === 'debug' ? logLevel : 'silent');
      const counts = { passed: 0, failed: 0 };
      for await (const outcome of tests.runTopologyTests(topology, files, logger)) {
        const { file, name, passed, failures } = outcome;
        counts[passed ? 'passed' : 'failed']++;
        const lines = [
          `${passed ? 'ok  ' : 'FAIL'} ${name}`,
          ...failures.map(({ line, message }) => `     ${file} line ${line}, ${message}`),
        ];
        await output.result(lines.map(printable).join('\n'), outcome);
      }
      if (!output.json) await output.raw(`${counts.passed} passed, ${counts.failed} failed.\n`);
      if (counts.failed > 0) process.exitCode = 1;
    });
};

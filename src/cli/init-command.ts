import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, LakeweirError } from '../diagnostics/errors.js';
import { type AddCommand, type GlobalOptions, outputOf } from './invocation.js';

const STARTER = `# The prefix of this topology's topics.
name: plant

# Leave this out to use the embedded log in the data folder.
# kafka:
#   brokers: [localhost:9092]
#   schemaRegistry: http://localhost:8081

# Producers write single columns of a temporary table.
tables:
  press:
    key: [device]
    columns:
      device: string
      temperature: double
      pressure: double
      operator: string
    lifetime: 5m

# A monitor emits a tuple when every watched column of a key has a value.
monitors:
  press_ready:
    table: press
    watch: [temperature, pressure]
`;

const NEXT_STEPS = `
  echo '{"device": "p1", "temperature": 71.5}' | lakeweir write press
  echo '{"device": "p1", "pressure": 2.4}' | lakeweir write press
  lakeweir run --drain
  lakeweir read tuples.press_ready`;

export const addInitCommand: AddCommand = (program) => {
  program
    .command('init')
    .description('start a topology')
    .action(async () => {
      const { topology: file } = program.opts<GlobalOptions>();
      mkdirSync(dirname(file), { recursive: true });
      try {
        writeFileSync(file, STARTER, { flag: 'wx' });
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
        throw new LakeweirError(
          `${file} already exists, and was left alone. Name another with --topology.`,
        );
      }
      await outputOf(program).result(`Wrote ${file}. Try:\n${NEXT_STEPS}`, { file });
    });
};

import { Project } from '../harness/project.js';
import { medianOfRounds } from '../harness/sides.js';
import { measureCommand } from '../harness/usage.js';
import type { Case } from './case.js';
import { monitorLine, plantOf, wholeLine } from './plants.js';

const ROUNDS = 11;

/** The scale multiplies the topology. */
const startUp =
  (command: string, lineAt: typeof wholeLine, limitSeconds: number): Case =>
  async ({ scale, sides, scratch }) => {
    const project = await Project.create(scratch, plantOf(lineAt, scale));
    const usage = await medianOfRounds(sides, ROUNDS, async (side) => {
      const args = side === 'lakeweir' ? project.args(command) : ['-e', '0'];
      return { ...(await measureCommand(process.execPath, args)), output: 'exit code 0' };
    });
    const goal = { target: 0, limits: { seconds: limitSeconds } };
    return { count: 1, unit: 'run', measure: 'median', ...goal, peerName: 'node -e 0', ...usage };
  };

export const startUpCases: Record<string, Case> = {
  help: startUp('--help', monitorLine, 0.15),
  'validate-small': startUp('validate', monitorLine, 0.3),
  validate: startUp('validate', wholeLine, 0.3),
};

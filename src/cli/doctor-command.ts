import { LakeweirError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';

export const addDoctorCommand: AddCommand = (program) => {
  program
    .command('doctor')
    .description('check a deployment and name what is wrong')
    .action(() =>
      withWorkspace(program, async (workspace, output) => {
        const { diagnose } = await import('../app/doctor.js');
        const { isProblem } = await import('../diagnostics/finding.js');
        const findings = await diagnose(workspace);
        await output.rows(findings);
        const problems = findings.filter(isProblem).length;
        if (problems > 0) throw new LakeweirError(`Found ${counted(problems, 'problem')}.`);
      }),
    );
};

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LakeweirError } from '../diagnostics/errors.js';
import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';

/** Git may have changed the line ends. */
const holds = (path: string, text: string): boolean =>
  existsSync(path) && readFileSync(path, 'utf8').replaceAll('\r\n', '\n') === text;

export const addTypesCommand: AddCommand = (program) => {
  program
    .command('types')
    .description('generate TypeScript types and Avro schemas from the topology')
    .option('--out <dir>', 'where to put them', 'lakeweir-types')
    .option('--check', 'write nothing, and fail if a file is out of date')
    .action(({ out, check }: { out: string; check?: boolean }) =>
      withWorkspace(program, async ({ topology }, output) => {
        const { generatedFiles } = await import('../client/generated-files.js');
        const files = generatedFiles(topology);
        const stale = [...files].filter(([name, text]) => !holds(join(out, name), text));
        const changed = stale.map(([name]) => name);
        if (check && stale.length > 0) {
          throw new LakeweirError(
            `${out} does not match the topology in ${changed.join(', ')}. Run "lakeweir types" again.`,
          );
        }
        mkdirSync(out, { recursive: true });
        for (const [name, text] of stale) writeFileSync(join(out, name), text);
        await output.result(
          stale.length > 0
            ? `Wrote ${counted(stale.length, 'file')} to ${out}.`
            : `${out} is up to date.`,
          { folder: out, files: [...files.keys()], changed },
        );
      }),
    );
};

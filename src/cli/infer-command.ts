import { existsSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename } from 'node:path';
import { typeName } from '../columns/column-type.js';
import { LakeweirError, UsageError } from '../diagnostics/errors.js';
import type { Inference } from '../formats/infer.js';
import type { FileOptions } from '../formats/metamodel.js';
import { type AddCommand, type GlobalOptions, outputOf } from './invocation.js';

/** Keys whose value is undefined are left out of both YAML and JSON. */
const entityOf = ({ columns, options }: Inference): object => ({
  ...options,
  columns: Object.fromEntries(
    columns.map(({ name, type, aliases, format }) => [
      name,
      aliases || format ? { type: typeName(type), aliases, format } : typeName(type),
    ]),
  ),
});

async function yamlOf(name: string, inference: Inference): Promise<string> {
  const { Document, isMap, isNode } = await import('yaml');
  const document = new Document({ entities: { [name]: entityOf(inference) } });
  const nodeAt = (...path: string[]): unknown => document.getIn(['entities', name, ...path], true);
  const annotate = (node: unknown, doubt: string | undefined): void => {
    if (isNode(node) && doubt) node.comment = ` ${doubt.replace(/\s+/g, ' ')}`;
  };
  for (const { name: column } of inference.columns) {
    const node = nodeAt('columns', column);
    if (isMap(node)) node.flow = true;
    annotate(node, inference.columnDoubts.get(column));
  }
  for (const [option, doubt] of inference.optionDoubts) annotate(nodeAt(option), doubt);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export const addInferCommand: AddCommand = (program) => {
  program
    .command('infer')
    .description('print a metamodel for a file')
    .argument('<file>')
    .option('--entity <name>', "the entity's name (default: from the file's)")
    .option('--encoding <name>', 'of text without a byte-order mark (default: utf-8)')
    .option('--delimiter <character>', 'if it is none of comma, semicolon, tab and |')
    .option('--sheet <name>', 'the worksheet of an xlsx file')
    .action(async (path: string, { entity, ...flags }: FileOptions & { entity?: string }) => {
      const { withDuckDb } = await import('../duckdb/duckdb.js');
      const { inferMetamodel, nameLike } = await import('../formats/infer.js');
      const { loadTopology } = await import('../topology/load-topology.js');
      const { metamodelShape } = await import('../topology/metamodel-schema.js');
      const { UTC } = await import('../time/time-zone.js');
      for (const flag of ['encoding', 'delimiter'] as const) {
        const { error } = metamodelShape[flag].safeParse(flags[flag]);
        if (error) throw new UsageError(`--${flag}: ${error.issues[0]!.message}`);
      }
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
        throw new LakeweirError(`${path} is not a file. Give the path of a saved data file.`);
      }
      // There may be no topology yet. Its zone decides which times exist.
      const { topology } = program.opts<GlobalOptions>();
      const zone = existsSync(topology) ? loadTopology(topology).timezone : UTC;
      const file = { path, name: basename(path) };
      const inference = await withDuckDb(
        { timezone: zone.name, spillFolder: tmpdir() },
        (database) => inferMetamodel(file, database, flags, zone),
      );
      const name = nameLike(entity ?? file.name.replace(/\..*|[-_ ]\d.*/, ''), 'entity');
      const output = outputOf(program);
      if (output.json) await output.rows([{ entities: { [name]: entityOf(inference) } }]);
      else await output.raw(await yamlOf(name, inference));
    });
};

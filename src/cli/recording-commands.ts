import { counted } from '../diagnostics/wording.js';
import { type AddCommand, withWorkspace } from './invocation.js';

export const addRecordCommand: AddCommand = (program) => {
  program
    .command('record')
    .description('save topics, with their offsets, times and schemas, to a portable file')
    .argument('<file>')
    .argument('[topics...]', "all of the topology's by default")
    .option('--from <time>', 'only what a replay from this time, or a time ago like 2h, needs')
    .action((file: string, topics: string[], { from }: { from?: string }) =>
      withWorkspace(program, async (workspace, output) => {
        const { recordLog } = await import('../app/record-log.js');
        await output.rows(await recordLog(workspace, file, { topics, from }));
      }),
    );
};

export const addLoadCommand: AddCommand = (program) => {
  program
    .command('load')
    .description('put a recording into an empty embedded log')
    .argument('<file>')
    .action((file: string) =>
      withWorkspace(program, async (workspace, output) => {
        const { loadRecording } = await import('../app/load-recording.js');
        const loaded = await loadRecording(workspace, file);
        await output.result(
          `Loaded ${counted(loaded.topics.length, 'topic')} of ${loaded.topology}, recorded at ${loaded.recordedAt}.`,
          loaded,
        );
      }),
    );
};

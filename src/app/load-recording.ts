import { LakeweirError } from '../diagnostics/errors.js';
import { LoadedSchemas } from '../events/loaded-schemas.js';
import type { Topics } from '../events/topics.js';
import type { EmbeddedLog } from '../log/embedded/embedded-log.js';
import type { Transplant } from '../log/embedded/transplant.js';
import { readRecording } from '../log/recording-file.js';
import type { Workspace } from './workspace.js';

export interface Loaded {
  /** The name of the topology that was recorded. */
  topology: string;
  recordedAt: string;
  readonly topics: string[];
}

function transplant(path: string, topics: Topics, dataFolder: string, into: Transplant): Loaded {
  const loaded: Loaded = { topology: '', recordedAt: '', topics: [] };
  const schemas: Record<number, string[]> = {};
  for (const { entry, bytes } of readRecording(path)) {
    switch (entry.kind) {
      case 'about':
        loaded.topology = entry.topology;
        loaded.recordedAt = entry.recordedAt;
        break;
      case 'topic':
        into.topic(topics.qualified(entry.topic), entry.isInput, entry.partitions);
        loaded.topics.push(entry.topic);
        break;
      case 'records': {
        let at = 0;
        const segments = entry.segments.map(([start, end, timeMs, length]) => {
          at += length;
          return { start, end, timeMs, records: bytes.subarray(at - length, at) };
        });
        into.segments(topics.qualified(entry.topic), entry.partition, segments);
        break;
      }
      case 'task': {
        const input = entry.input && topics.qualified(entry.input);
        into.task(topics.qualified(entry.job), entry.partition, entry.offset, input);
        break;
      }
      case 'state':
        into.statePage(topics.qualified(entry.job), entry.partition, bytes);
        break;
      case 'schema':
        schemas[entry.id] = entry.texts;
    }
  }
  LoadedSchemas.add(dataFolder, schemas);
  return loaded;
}

/**
 * Puts a recording into the embedded log with its offsets and times, so that a replay gives the
 * recorded `_id`s: all of it, or nothing. Only a workspace opened afterwards knows its schemas.
 */
export async function loadRecording(workspace: Workspace, path: string): Promise<Loaded> {
  if (workspace.topology.kafka) {
    throw new LakeweirError(
      "Kafka gives records new offsets and times, so a replay there would not be the recording's. " +
        'Load it with a copy of the topology that has no "kafka" section.',
    );
  }
  const topics = await workspace.topics();
  const log = topics.log as EmbeddedLog;
  return log.transplant((into) => transplant(path, topics, workspace.dataFolder, into));
}

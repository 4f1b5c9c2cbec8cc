import { createHash } from 'node:crypto';
import { AVRO_FRAME_BYTES } from '../../src/events/row-decoder.js';
import { readRange, wholeTopic } from '../../src/log/read-topic.js';
import type { Project } from '../harness/project.js';

/** The table of `writes.js`, and a monitor that passes on every write. */
export const PRESS = {
  tables: {
    press: {
      key: ['device'],
      columns: {
        device: 'string',
        at: 'timestamp',
        temperature: 'double',
        pressure: 'double',
        strokes: 'long',
        operator: 'string',
      },
    },
  },
  monitors: { every: { table: 'press', watch: [] } },
};

/** Equal when the same keys and values are stored on the same partitions, and by default in the same order. */
export const digestOfWrites = (
  project: Project,
  expected: number,
  { inAnyOrder = false } = {},
): Promise<string> =>
  project.open(async (workspace) => {
    const topics = await workspace.topics();
    const topic = await topics.ensure('writes.press');
    // The frame holds a schema's id, which may differ from topic to topic.
    const frameBytes = workspace.topology.kafka?.schemaRegistry ? AVRO_FRAME_BYTES : 0;
    const digest = createHash('sha256');
    let count = 0;
    for (const range of await wholeTopic(topics.log, topic)) {
      digest.update(`partition ${range.partition}`);
      const unordered: Buffer[] = [];
      for await (const record of readRange(topics.log, topic, range)) {
        const parts: Buffer[] = inAnyOrder ? unordered : [];
        for (; record.next(); count++)
          parts.push(record.key()!, record.value()!.subarray(frameBytes));
        if (!inAnyOrder) digest.update(Buffer.concat(parts));
      }
      digest.update(Buffer.concat(unordered.sort(Buffer.compare)));
    }
    if (count !== expected) throw new Error(`${count} writes were stored, not ${expected}.`);
    return digest.digest('hex');
  });

import { mkdirSync, writeFileSync } from 'node:fs';
import { FIXED_EVENTS } from '../src/events/fixed-events.js';
import { avroSchemaOf } from '../src/events/row-shape.js';

mkdirSync('schemas', { recursive: true });
for (const event of FIXED_EVENTS) {
  writeFileSync(`schemas/${event.name}.avsc`, `${JSON.stringify(avroSchemaOf(event), null, 2)}\n`);
}

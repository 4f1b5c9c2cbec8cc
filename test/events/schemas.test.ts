import { readdirSync, readFileSync } from 'node:fs';
import avsc from 'avsc';
import { expect, test } from 'vitest';
import { FIXED_EVENTS } from '../../src/events/fixed-events.js';
import { avroSchemaOf } from '../../src/events/row-shape.js';

test('schemas/ holds the valid schema of every fixed event; `npm run schemas` rewrites it', () => {
  expect(readdirSync('schemas').sort()).toEqual(
    FIXED_EVENTS.map(({ name }) => `${name}.avsc`).sort(),
  );
  for (const event of FIXED_EVENTS) {
    const published = JSON.parse(readFileSync(`schemas/${event.name}.avsc`, 'utf8'));
    expect(published).toEqual(avroSchemaOf(event));
    expect(avsc.Type.forSchema(published).name).toBe(`lakeweir.${event.name}`);
  }
});

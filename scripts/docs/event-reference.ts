import { FIXED_EVENTS } from '../../src/events/fixed-events.js';
import { code, linkTo, table } from './markdown.js';

export function eventReference(): string[] {
  const tables = FIXED_EVENTS.map(({ fields }) =>
    table(
      ['Field', 'Type', 'Meaning'],
      fields.map(({ name, type, list, required, doc = '' }) => [
        code(name),
        `${list ? 'list of ' : ''}${type.kind}${required ? '' : ' or null'}`,
        doc,
      ]),
    ),
  );
  return FIXED_EVENTS.flatMap(({ name, topic, doc }, at) => {
    const first = tables.indexOf(tables[at]!);
    return [
      `### ${name}`,
      `${doc} On ${code(topic)}, as [${name}.avsc](../schemas/${name}.avsc).`,
      first === at ? tables[at]! : `It has the fields of ${linkTo(FIXED_EVENTS[first]!.name)}.`,
    ];
  });
}

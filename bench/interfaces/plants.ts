type Sections = Record<string, Record<string, object>>;

/** A topology with only a table and its monitor, like the one that `init` writes. */
export const monitorLine = (line: number): Sections => ({
  tables: {
    [`press${line}`]: {
      key: ['device'],
      columns: { device: 'string', temperature: 'double', pressure: 'double' },
      lifetime: '5m',
    },
  },
  monitors: { [`ready${line}`]: { table: `press${line}`, watch: ['temperature', 'pressure'] } },
});

/** Every kind of pipeline: a monitor, staged tuples, files in Land and a triggered local table. */
export const wholeLine = (line: number): Sections => ({
  ...monitorLine(line),
  entities: {
    [`readings${line}`]: { source: `tuples.ready${line}` },
    [`orders${line}`]: {
      key: ['order_id'],
      columns: { order_id: 'string', amount: { type: 'decimal(12,2)', check: 'amount >= 0' } },
    },
  },
  localTables: { [`local${line}`]: { source: `orders${line}`, trigger: 'staged' } },
});

/** One topology with several copies of a line. */
export function plantOf(lineAt: (line: number) => Sections, lines: number): Sections {
  const plant: Sections = {};
  for (let line = 0; line < lines; line++) {
    for (const [section, entries] of Object.entries(lineAt(line)))
      plant[section] = { ...plant[section], ...entries };
  }
  return plant;
}

import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { RowsReport } from '../../app/reports.js';
import { urlOf } from '../api.js';
import { useLoad, useTopology } from '../hooks.js';
import { Button, Choice, Form, Subject, TextField } from '../parts/controls.js';
import { Empty, Loaded, Page, type PageProps } from '../parts/page.js';
import { type Column, lookOf, Pager, Table, Value } from '../parts/table.js';
import { whole } from '../wording.js';

const PAGE_ROWS = 50;
const TESTS = [
  '=',
  '!=',
  '<',
  '<=',
  '>',
  '>=',
  ['~', 'contains'],
  'is null',
  'is not null',
] as const;

type Selection = { filter: readonly string[]; sort: string | undefined; rows: string | undefined };

function FilterForm(props: {
  columns: RowsReport['columns'];
  onAdd(filter: string): void;
}): JSX.Element {
  const names = props.columns.map(({ name }) => name);
  const [chosen, setColumn] = useState<string>();
  const [test, setTest] = useState('=');
  const [value, setValue] = useState('');
  const column = chosen ?? names[0] ?? '';
  const takesValue = !test.startsWith('is');
  return (
    <Form
      class="row"
      onSubmit={() => props.onAdd(`${column} ${test}${takesValue ? ` ${value}` : ''}`)}
    >
      <Choice label="Column" value={column} options={names} onChange={setColumn} />
      <Choice label="Test" value={test} options={TESTS} onChange={setTest} />
      {takesValue && <TextField label="Value" value={value} onChange={setValue} />}
      <Button isOff={names.length === 0}>Add filter</Button>
    </Form>
  );
}

function Viewer({ path }: { path: string }): JSX.Element {
  const isStage = path.startsWith('entities/');
  const [selection, setSelection] = useState<Selection>({
    filter: [],
    sort: undefined,
    rows: isStage ? 'all' : undefined,
  });
  const [page, setPage] = useState(0);
  const { filter, sort, rows } = selection;
  const loading = useLoad<RowsReport>(
    urlOf(`${path}/rows`, { ...selection, limit: PAGE_ROWS, offset: page * PAGE_ROWS }),
  );
  // The last page stays until the next has come, so that the focus stays on its button.
  const shown = useRef<RowsReport | undefined>(undefined);
  shown.current = loading.error ? undefined : (loading.value ?? shown.current);
  const columns = useRef<RowsReport['columns']>([]);
  columns.current = shown.current?.columns ?? columns.current;
  // Counting may read the whole table, so the first rows go first.
  const total = useLoad<{ count: number }>(
    shown.current && urlOf(`${path}/count`, { filter, rows }),
  ).value?.count;
  const select = (change: Partial<Selection>): void => {
    setSelection({ ...selection, ...change });
    setPage(0);
  };
  const columnOf = (
    { name, type }: RowsReport['columns'][0],
    at: number,
  ): Column<RowsReport['rows'][0]> => ({
    title: name,
    look: lookOf(type),
    cell: (row) => <Value text={row[at]} />,
    sort: {
      order: sort === name ? 'ascending' : sort === `${name}:desc` ? 'descending' : undefined,
      toggle: () => select({ sort: sort === name ? `${name}:desc` : name }),
    },
  });
  const rangeOf = ({ length }: RowsReport['rows']): string =>
    `Rows ${whole(page * PAGE_ROWS + 1)} to ${whole(page * PAGE_ROWS + length)}${total === undefined ? '' : ` of ${whole(total)}`}`;

  return (
    <div class="panel">
      <div class="heading">
        <FilterForm
          columns={columns.current}
          onAdd={(added) => select({ filter: [...new Set([...filter, added])] })}
        />
        <div class="tools">
          {rows && (
            <Choice
              label="Rows"
              value={rows}
              options={[
                ['all', 'All that Stage holds'],
                ['current', 'Current rows'],
              ]}
              onChange={(rows) => select({ rows })}
            />
          )}
          <a class="button" href={urlOf(`${path}/csv`, selection)} download>
            Export CSV
          </a>
        </div>
      </div>
      {filter.length > 0 && (
        <div class="tools chips">
          {filter.map((each) => (
            <Button
              key={each}
              label={`Remove the filter ${each}`}
              onClick={() => select({ filter: filter.filter((other) => other !== each) })}
            >
              {each} ✕
            </Button>
          ))}
        </div>
      )}
      <Loaded from={{ ...loading, value: shown.current }}>
        {(report) => (
          <div class="stack tall" aria-busy={!loading.value}>
            <Table
              label="Data"
              rows={report.rows}
              columns={report.columns.map(columnOf)}
              empty={filter.length > 0 ? 'No row passes the filters.' : 'There are no rows yet.'}
            />
            <Pager page={page} hasMore={report.hasMore} onChange={setPage}>
              {loading.value ? report.rows.length > 0 && rangeOf(report.rows) : 'Loading…'}
            </Pager>
          </div>
        )}
      </Loaded>
    </div>
  );
}

export function DataPage({ subject }: PageProps): JSX.Element {
  const { localTables, entities } = useTopology();
  const options = [
    ...localTables.map(({ name }) => [`local-tables/${name}`, `${name} (local table)`] as const),
    ...entities.map(({ name }) => [`entities/${name}`, `${name} (Stage)`] as const),
  ];
  const [path] = options.find(([value]) => value === subject) ?? options[0] ?? [];
  return (
    <Page
      title="Data viewer"
      hint="The rows of a local table or of Stage. A heading sorts by its column."
      tools={path && <Subject label="Table" page="data" value={path} options={options} />}
    >
      {path ? (
        <Viewer key={path} path={path} />
      ) : (
        <Empty>The topology has no entity and no local table, so nothing is stored.</Empty>
      )}
    </Page>
  );
}

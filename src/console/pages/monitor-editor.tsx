import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { EditPreview, EditResult, TextRecord, TopologyReport } from '../../app/reports.js';
import { operate, post } from '../api.js';
import { useAction, useTopology } from '../hooks.js';
import { Button, CheckBox, Choice, Form, Outcome, TextField } from '../parts/controls.js';
import { Empty, Notice, Page, type PageProps, Panel } from '../parts/page.js';
import { Facts, Table, valueColumns } from '../parts/table.js';
import { counted, whole } from '../wording.js';
import { type ColumnDraft, changed, NEW_COLUMN, TableEditor } from './table-editor.js';

interface Draft {
  readonly name: string;
  readonly table: string;
  readonly tableIs: 'kept' | 'edited' | 'new';
  readonly columns: readonly ColumnDraft[];
  readonly deleteOnGet: boolean;
  readonly comment: string;
}

type TableShape = TopologyReport['tables'][number];

function tableDraft(
  table: TableShape | undefined,
  watch: readonly string[] = [],
): Pick<Draft, 'table' | 'tableIs' | 'columns'> {
  if (!table)
    return { table: '', tableIs: 'new', columns: [{ ...NEW_COLUMN, isKey: true }, NEW_COLUMN] };
  const columns = table.columns.map((column) => ({
    ...column,
    isKey: table.key.includes(column.name),
    isWatched: watch.includes(column.name),
  }));
  return { table: table.name, tableIs: 'kept', columns };
}

function editOf(
  { tableIs, columns, ...monitor }: Draft,
  isNew: boolean,
  oldKey: readonly string[] = [],
): object {
  const names = (passes: (column: ColumnDraft) => boolean): string[] =>
    columns.filter(passes).map(({ name }) => name);
  const chosen = names(({ isKey }) => isKey);
  const tableEdit = {
    isNew: tableIs === 'new',
    // A key's order decides its partition, so it stays as it is written.
    key: [...new Set([...oldKey.filter((name) => chosen.includes(name)), ...chosen])],
    columns: columns.map(({ name, type }) => ({ name, type })),
  };
  const watch = names(({ isWatched, isKey }) => isWatched && !isKey);
  return { ...monitor, isNew, watch, tableEdit: tableIs === 'kept' ? undefined : tableEdit };
}

function Preview({
  preview,
  columns,
}: {
  preview: EditPreview;
  columns: Draft['columns'];
}): JSX.Element {
  const { writes, current, edited, isShared, yaml } = preview;
  const counts = ({ tuples, expired }: EditPreview['edited']): string =>
    `${counted(tuples, 'tuple')}, ${whole(expired)} expired`;
  return (
    <>
      <Notice tone="good">The topology is valid.</Notice>
      {isShared && (
        <Notice tone="warn">
          Other workers may run this topology, so Finish gives the YAML to deploy.
        </Notice>
      )}
      <Facts
        of={[
          ['Recent writes replayed', whole(writes)],
          ...(current ? [['As it is', counts(current)] as const] : []),
          ['As edited', counts(edited)],
        ]}
      />
      <Table
        label="The first tuples"
        rows={edited.rows}
        columns={valueColumns<TextRecord>(columns, (row) => row)}
        empty={
          writes > 0
            ? 'These writes would complete no tuple.'
            : 'The table has no writes to replay yet.'
        }
      />
      <pre>{yaml}</pre>
    </>
  );
}

function Editor({ subject }: PageProps): JSX.Element {
  const { monitors, tables, reload } = useTopology();
  const [monitor] = useState(monitors.find(({ name }) => name === subject));
  const tableNamed = (wanted: string | undefined): TableShape | undefined =>
    tables.find(({ name }) => name === wanted);
  const [draft, setDraft] = useState<Draft>({
    name: monitor?.name ?? '',
    deleteOnGet: monitor?.deleteOnGet ?? true,
    comment: monitor?.comment ?? '',
    ...tableDraft(tableNamed(monitor?.table) ?? tables[0], monitor?.watch),
  });
  const [preview, setPreview] = useState<{ of: Draft; result: EditPreview }>();
  const [toDeploy, setToDeploy] = useState<{ of: Draft; result: EditResult }>();
  const action = useAction();
  const { name, table, tableIs, columns } = draft;
  const change = (part: Partial<Draft>): void => setDraft({ ...draft, ...part });
  const edit = editOf(draft, !monitor, tableNamed(table)?.key);

  const check = async (): Promise<undefined> => {
    setPreview({ of: draft, result: await post('topology/preview', edit) });
  };
  const finish = async (): Promise<undefined> => {
    const result = await operate<EditResult>('topology/apply', edit);
    if (!result.applied) return void setToDeploy({ of: draft, result });
    reload();
    location.assign(`#/monitors/${name}`);
  };

  return (
    <div class="split even">
      <Form class="panel" onSubmit={() => action.run(check)}>
        <TextField
          label="Name"
          required
          readOnly={!!monitor}
          value={name}
          onChange={(name) => change({ name })}
        />
        <div class="row">
          <Choice
            label="Table"
            value={tableIs === 'new' ? '' : table}
            options={[...tables.map((each) => each.name), ['', 'A new table…']]}
            onChange={(chosen) => change(tableDraft(tableNamed(chosen)))}
          />
          {tableIs === 'kept' && (
            <Button onClick={() => change({ tableIs: 'edited' })}>Edit the table</Button>
          )}
          {tableIs === 'new' && (
            <TextField
              label="Table name"
              required
              value={table}
              onChange={(table) => change({ table })}
            />
          )}
        </div>
        {tableIs !== 'kept' && (
          <TableEditor columns={columns} onChange={(columns) => change({ columns })} />
        )}
        <fieldset>
          <legend>Watched columns</legend>
          <p class="hint">
            A tuple is emitted once each of these has a value. With none, every write emits one.
          </p>
          {columns.map(
            (column, at) =>
              column.name &&
              !column.isKey && (
                <CheckBox
                  key={at}
                  label={column.name}
                  value={column.isWatched}
                  onChange={(isWatched) => change({ columns: changed(columns, at, { isWatched }) })}
                />
              ),
          )}
        </fieldset>
        <div>
          <CheckBox
            label="Delete on get"
            value={draft.deleteOnGet}
            onChange={(deleteOnGet) => change({ deleteOnGet })}
          />
          <p class="hint">
            A tuple uses its values up. Without this they stay, and each later write emits again.
          </p>
        </div>
        <TextField
          label="Comment"
          value={draft.comment}
          onChange={(comment) => change({ comment })}
        />
        <div class="tools">
          <Button changes isOff={action.isBusy}>
            Validate and preview
          </Button>
          <Button look="primary" changes isOff={action.isBusy} onClick={() => action.run(finish)}>
            Finish
          </Button>
          <a class="button" href={`#/monitors/${monitor?.name ?? ''}`}>
            Cancel
          </a>
        </div>
        <Outcome of={action} />
      </Form>
      {toDeploy?.of === draft ? (
        <Panel title="YAML to deploy">
          <Notice tone="warn">
            Nothing was saved. {toDeploy.result.reason} Merge this into the topology, and restart
            every worker.
          </Notice>
          <pre>{toDeploy.result.yaml}</pre>
        </Panel>
      ) : (
        <Panel
          title="Preview"
          hint="Replays the table's latest writes from an empty state. Nothing live is touched."
        >
          {preview?.of === draft ? (
            <Preview preview={preview.result} columns={columns} />
          ) : (
            <Empty>Choose “Validate and preview” to see what this monitor would emit.</Empty>
          )}
        </Panel>
      )}
    </div>
  );
}

export const MonitorEditorPage = ({ subject }: PageProps): JSX.Element => (
  <Page
    title={subject ? 'Edit a monitor' : 'New monitor'}
    hint="Finish saves to the topology file, and restarts this worker's pipelines on it."
  >
    <Editor key={subject} subject={subject} />
  </Page>
);

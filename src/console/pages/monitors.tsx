import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LoggedRecord, MonitorReport, TopologyReport } from '../../app/reports.js';
import { send, urlOf } from '../api.js';
import { useAction, useLoad, useTopology } from '../hooks.js';
import { Button, Form, Outcome, Subject, TextField } from '../parts/controls.js';
import {
  Badge,
  Empty,
  Figure,
  Loaded,
  Notice,
  Page,
  type PageProps,
  Panel,
} from '../parts/page.js';
import { numberColumn, Table, valueColumns } from '../parts/table.js';
import { counted, duration, moment, whole } from '../wording.js';

type TableShape = TopologyReport['tables'][number];
type WaitingKey = MonitorReport['oldest'][number];

const STALE_MS = 10_000;
const BARE = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$/;

/** Built as text, since a number of JavaScript's would round a long. An empty field is not written. */
function writeOf({ columns }: TableShape, values: ReadonlyMap<string, string>): string {
  const fields = columns.flatMap(({ name, type }) => {
    const text = type === 'string' ? values.get(name) : values.get(name)?.trim();
    if (!text) return [];
    const isBare = /^(boolean|int|long|double)$/.test(type) && BARE.test(text);
    return [`"${name}":${isBare ? text : JSON.stringify(text)}`];
  });
  return `{${fields.join(',')}}`;
}

function WriteForm({ table, onSent }: { table: TableShape; onSent(): void }): JSX.Element {
  const [values, setValues] = useState<ReadonlyMap<string, string>>(new Map());
  const action = useAction();
  const write = async (): Promise<string> => {
    await send(urlOf(`tables/${table.name}/writes`), writeOf(table, values));
    // The next write is likely to be for the same key.
    setValues(new Map([...values].filter(([name]) => table.key.includes(name))));
    onSent();
    return `Sent a write to ${table.name}.`;
  };
  return (
    <Panel title="Send a write" hint="An empty column is not written.">
      <Form onSubmit={() => action.run(write)}>
        <div class="fields">
          {table.columns.map(({ name, type }) => (
            <TextField
              key={name}
              label={table.key.includes(name) ? `${name} (key)` : name}
              placeholder={{ timestamp: '2026-03-04T08:00:00Z', date: '2026-03-04' }[type] ?? type}
              required={table.key.includes(name)}
              value={values.get(name) ?? ''}
              onChange={(text) => setValues(new Map(values).set(name, text))}
            />
          ))}
        </div>
        <div class="tools">
          <Button look="primary" changes>
            Send
          </Button>
        </div>
        <Outcome of={action} busy="Sending…" />
      </Form>
    </Panel>
  );
}

const Missing = ({
  report: { missing, sampled, pending },
}: {
  report: MonitorReport;
}): JSX.Element => (
  <Panel
    title="Most often missing"
    hint={
      sampled < pending ? `Among the oldest ${whole(sampled)} keys.` : 'Among the keys that wait.'
    }
  >
    {sampled === 0 && <Empty>No key lacks a column.</Empty>}
    {sampled > 0 &&
      missing.map(({ column, keys }) => (
        <div key={column} class="progress">
          <span>
            <strong>{column}</strong> <span class="hint">{counted(keys, 'key')}</span>
          </span>
          <progress aria-label={`Keys that lack ${column}`} value={keys} max={sampled} />
        </div>
      ))}
  </Panel>
);

function Tail({ name, table }: { name: string; table: TableShape }): JSX.Element {
  const [isPaused, setPaused] = useState(false);
  const tail = useLoad<LoggedRecord[]>(urlOf(`monitors/${name}/tail`), isPaused ? undefined : 2000);
  const today = new Date().toISOString().slice(0, 10);
  const outcomeOf = ({ fields: { _reason, _missing } }: LoggedRecord): JSX.Element => (
    <>
      <Badge word={_reason ? 'expired' : 'tuple'} />
      {_reason && (
        <div class="hint small">
          {`${_reason}; lacked ${_missing?.match(/\w+/g)?.join(', ') ?? 'nothing'}`}
        </div>
      )}
    </>
  );
  return (
    <Panel
      title="Live tail"
      hint="The latest tuples and expiries."
      tools={<Button onClick={() => setPaused(!isPaused)}>{isPaused ? 'Resume' : 'Pause'}</Button>}
    >
      <Loaded from={tail} isQuiet>
        {(records) => (
          <Table<LoggedRecord>
            label="Latest tuples and expiries"
            rows={records}
            empty="No tuple yet. One comes when a key has all its watched columns."
            columns={[
              {
                title: 'Time (UTC)',
                cell: ({ at }) => (
                  <time dateTime={at} title={moment(at)}>
                    {at.slice(at.startsWith(today) ? 11 : 0, 19)}
                  </time>
                ),
              },
              { title: 'Outcome', cell: outcomeOf },
              ...valueColumns<LoggedRecord>(table.columns, ({ fields }) => fields),
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Monitor({ name, table }: { name: string; table: TableShape }): JSX.Element {
  const loading = useLoad<MonitorReport>(urlOf(`monitors/${name}`), 2000);
  return (
    <Loaded from={loading}>
      {(report) => (
        <>
          {report.warning && <Notice tone="warn">{report.warning}</Notice>}
          {report.unreadPartitions > 0 && (
            <Notice tone="plain">
              These figures still lack {counted(report.unreadPartitions, 'partition')}.
            </Notice>
          )}
          {report.staleMs > STALE_MS && (
            <p class="hint">Some figures are {duration(report.staleMs)} old.</p>
          )}
          <div class="figures">
            <Figure label="Pending keys" value={whole(report.pending)} />
            <Figure
              label="Longest wait"
              value={report.pending > 0 ? duration(report.oldestAgeMs) : '–'}
            />
            <Figure label="Tuples" value={whole(report.tuples)} />
            <Figure label="Expired" value={whole(report.expired)} />
          </div>
          <div class="split">
            <Panel title="Waiting keys" hint="Those that have waited longest.">
              <Table<WaitingKey>
                label="Waiting keys"
                rows={report.oldest}
                empty="No key is waiting."
                columns={[
                  { title: 'Waited', cell: ({ ageMs }) => duration(ageMs) },
                  {
                    title: 'Waits for',
                    cell: ({ missing }) => <strong>{missing.join(', ')}</strong>,
                  },
                  ...valueColumns<WaitingKey>(table.columns, ({ row }) => row),
                  numberColumn('Queued', ({ queued }) => queued),
                ]}
              />
            </Panel>
            <Missing report={report} />
          </div>
          <div class="split">
            <Tail name={name} table={table} />
            <WriteForm table={table} onSent={loading.reload} />
          </div>
        </>
      )}
    </Loaded>
  );
}

export function MonitorsPage({ subject }: PageProps): JSX.Element {
  const { monitors, tables, canChange } = useTopology();
  const monitor = monitors.find(({ name }) => name === subject) ?? monitors[0];
  const watches = monitor?.watch.length
    ? `Watches ${monitor.watch.join(', ')} in`
    : 'Passes on every write to';
  const names = monitors.map(({ name }) => name);
  const tools = (
    <>
      {monitor && <Subject label="Monitor" page="monitors" value={monitor.name} options={names} />}
      {monitor && canChange && (
        <a class="button" href={`#/edit/${monitor.name}`}>
          Edit
        </a>
      )}
      {canChange && (
        <a class="button" href="#/edit">
          New monitor
        </a>
      )}
    </>
  );
  return (
    <Page
      title="Monitors"
      hint={monitor && `${watches} table ${monitor.table}. ${monitor.comment}`}
      tools={tools}
    >
      {monitor ? (
        <Monitor
          key={monitor.name}
          name={monitor.name}
          table={tables.find(({ name }) => name === monitor.table)!}
        />
      ) : (
        <Empty>
          The topology has no monitor. A monitor emits a tuple once a key has all its watched
          columns.
        </Empty>
      )}
    </Page>
  );
}

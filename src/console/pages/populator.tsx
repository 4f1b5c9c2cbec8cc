import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type {
  ClearReport,
  OperationReport,
  RunReport,
  RunsReport,
  StatusReport,
} from '../../app/reports.js';
import { call, operate, urlOf } from '../api.js';
import { useAction, useLoad } from '../hooks.js';
import { Button, Dialog, Form, Outcome, TextField } from '../parts/controls.js';
import { type LocalTable, LocalTablePage } from '../parts/local-table-page.js';
import { Loaded, Notice, type PageProps, Panel } from '../parts/page.js';
import { RunProgress } from '../parts/run-progress.js';
import { Facts } from '../parts/table.js';
import { counted, whole } from '../wording.js';

interface ClearProps {
  readonly name: string;
  readonly isOff: boolean;
  onClear(preview: ClearReport): void;
}

function Clear({ name, isOff, onClear }: ClearProps): JSX.Element {
  const [after, setAfter] = useState('');
  const [preview, setPreview] = useState<ClearReport>();
  const counting = useAction();
  const count = async (): Promise<undefined> => {
    setPreview(
      await call<ClearReport>(urlOf(`local-tables/${name}/clear`, { after: after.trim() })),
    );
  };
  const confirm = (): void => {
    setPreview(undefined);
    onClear(preview!);
  };
  return (
    <Panel
      title="Clear"
      hint="Undoes every run after a time. Their rows go, and the rows that they replaced come back."
    >
      <Form onSubmit={() => counting.run(count)}>
        <TextField
          label="Timestamp to clear from"
          placeholder="YYYY-MM-DDThh:mm:00.000Z"
          required
          value={after}
          onChange={setAfter}
        />
        <TextField
          label="Or pick it, in UTC"
          type="datetime-local"
          value={/^\d{4}-\d\d-\d\dT\d\d:\d\d(?=.*Z$)/.exec(after)?.[0] ?? ''}
          onChange={(picked) => picked && setAfter(`${picked}:00.000Z`)}
        />
        <div class="tools">
          <Button look="danger" changes isOff={isOff}>
            Clear…
          </Button>
        </div>
        <Outcome of={counting} busy="Counting…" />
      </Form>
      {preview && (
        <Dialog
          title={`Clear ${name}?`}
          onClose={() => setPreview(undefined)}
          confirm={
            preview.undoneRuns > 0 && (
              <Button look="danger" onClick={confirm}>
                Clear {counted(preview.removed, 'row')}
              </Button>
            )
          }
        >
          <Facts
            of={[
              ['After', preview.after],
              ['Runs undone', whole(preview.undoneRuns)],
              ['Rows that go', whole(preview.removed)],
              ['Rows that come back', whole(preview.restored)],
              ['Last inserted, afterwards', preview.lastInsertedAt],
            ]}
          />
          <p class="hint">
            {preview.undoneRuns > 0
              ? 'The next populate loads the rest again. A trigger waits until then.'
              : 'No run stands after that time, so there is nothing to clear.'}
          </p>
        </Dialog>
      )}
    </Panel>
  );
}

function Populator({ table: { name, source } }: { table: LocalTable }): JSX.Element {
  const base = `local-tables/${name}`;
  const runs = useLoad<RunsReport>(urlOf(`${base}/runs`, { limit: 0 }), 3000);
  const [status, setStatus] = useState<StatusReport>();
  const [own, setOwn] = useState<{ operation: string; progress: OperationReport['progress'] }>();
  const action = useAction();

  const check = async (): Promise<string> => {
    const found = await call<StatusReport>(urlOf(`${base}/status`));
    setStatus(found);
    runs.reload();
    return `Found ${counted(found.newRecords, 'new record')}.`;
  };
  const follow = (operation: string, body: object, total = 0): Promise<RunReport> =>
    operate<RunReport>(`${base}/${operation}`, body, (progress) =>
      setOwn({ operation, progress: progress ?? { inserted: 0, total } }),
    ).finally(() => {
      setOwn(undefined);
      setStatus(undefined);
      runs.reload();
    });
  const insert = async (): Promise<string> => {
    const { inserted, removed } = await follow(
      'populate',
      { upTo: status!.upTo },
      status!.newRecords,
    );
    return `Inserted ${counted(inserted, 'record')}, and removed ${whole(removed)}.`;
  };
  const clear = async ({ after, version }: ClearReport): Promise<string> => {
    const { inserted, removed } = await follow('clear', { after, version });
    return `Cleared ${counted(removed, 'row')}, and restored ${whole(inserted)}.`;
  };

  return (
    <Loaded from={runs}>
      {({ lastInsertedAt, running, paused, behind }) => {
        const event = own ?? (running && { operation: running.operation, progress: running });
        // A count holds only until another run changes the table.
        const known = status?.lastInsertedAt === lastInsertedAt ? status.newRecords : undefined;
        const newRecords = known ?? (behind === 0 ? 0 : undefined);
        return (
          <div class="split">
            <Panel title="Populate">
              {paused && (
                <Notice tone="warn">After the clear, any trigger waits for the next insert.</Notice>
              )}
              <Facts
                of={[
                  ['Source table', source],
                  ['Localized table', name],
                  ['Last inserted date and time', lastInsertedAt],
                  [
                    'New records in the lake',
                    newRecords === undefined
                      ? `Not checked yet; ${whole(behind)} staged since`
                      : whole(newRecords),
                  ],
                  [
                    'Running event',
                    event ? (
                      <RunProgress key="run" what={event.operation} progress={event.progress} />
                    ) : (
                      'None'
                    ),
                  ],
                ]}
              />
              <div class="tools">
                <Button isOff={action.isBusy} onClick={() => action.run(check)}>
                  Check for new records
                </Button>
                <Button
                  look="primary"
                  changes
                  isOff={known === undefined || action.isBusy}
                  onClick={() => action.run(insert)}
                >
                  {known === undefined ? 'Insert those' : `Insert ${counted(known, 'record')}`}
                </Button>
                <a class="button" href={`#/status/${name}`}>
                  Table status
                </a>
                <a class="button" href={`#/data/local-tables/${name}`}>
                  View data
                </a>
              </div>
              <Outcome of={action} />
            </Panel>
            <Clear
              name={name}
              isOff={action.isBusy}
              onClear={(preview) => action.run(() => clear(preview))}
            />
          </div>
        );
      }}
    </Loaded>
  );
}

export const PopulatorPage = ({ subject }: PageProps): JSX.Element => (
  <LocalTablePage
    title="Data Populator"
    hint="Copies what is new in the lake into a local table."
    page="populator"
    subject={subject}
    Body={Populator}
  />
);

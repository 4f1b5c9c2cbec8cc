import type { JSX } from 'preact';
import type { RunsReport } from '../../app/reports.js';
import { urlOf } from '../api.js';
import { useLoad } from '../hooks.js';
import { type LocalTable, LocalTablePage } from '../parts/local-table-page.js';
import { Badge, Empty, Loaded, type PageProps, Panel } from '../parts/page.js';
import { RunProgress } from '../parts/run-progress.js';
import { numberColumn, Table } from '../parts/table.js';
import { duration, moment } from '../wording.js';

function TableStatus({ table: { name } }: { table: LocalTable }): JSX.Element {
  const loading = useLoad<RunsReport>(urlOf(`local-tables/${name}/runs`), 2000);
  return (
    <Loaded from={loading}>
      {({ running, runs }) => (
        <>
          <Panel
            title="Now"
            hint={running && `Started at ${moment(running.startedAt)}, by ${running.requestedBy}.`}
          >
            {running ? (
              <RunProgress what={running.operation} progress={running} />
            ) : (
              <Empty>
                No run is under way. Start one in the{' '}
                <a href={`#/populator/${name}`}>Data Populator</a>.
              </Empty>
            )}
          </Panel>
          <Panel
            title="Past runs"
            hint={
              <>
                The latest that committed. One that failed changed nothing, and is in the{' '}
                <a href="#/audit">audit</a>.
              </>
            }
          >
            <Table<RunsReport['runs'][number]>
              label="Past runs"
              rows={runs}
              empty="This table has not been populated yet."
              columns={[
                { title: 'Committed', cell: ({ committedAt }) => committedAt },
                { title: 'Run', cell: ({ operation }) => <Badge word={operation} /> },
                { title: 'Asked by', cell: ({ requestedBy }) => requestedBy },
                numberColumn('Inserted', ({ inserted }) => inserted),
                numberColumn('Removed', ({ removed }) => removed),
                { title: 'Took', look: 'number', cell: ({ durationMs }) => duration(durationMs) },
              ]}
            />
          </Panel>
        </>
      )}
    </Loaded>
  );
}

export const TableStatusPage = ({ subject }: PageProps): JSX.Element => (
  <LocalTablePage
    title="Table status"
    hint="A local table's populates and clears."
    page="status"
    subject={subject}
    Body={TableStatus}
  />
);

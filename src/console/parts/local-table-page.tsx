import type { ComponentType, JSX } from 'preact';
import type { TopologyReport } from '../../app/reports.js';
import { useTopology } from '../hooks.js';
import { Subject } from './controls.js';
import { Empty, Page, type PageProps } from './page.js';

export type LocalTable = TopologyReport['localTables'][number];

interface Props extends PageProps {
  readonly title: string;
  readonly hint: string;
  readonly page: string;
  readonly Body: ComponentType<{ table: LocalTable }>;
}

/** A page about one local table, with the choice of it. */
export function LocalTablePage({ subject, title, hint, page, Body }: Props): JSX.Element {
  const { localTables } = useTopology();
  const table = localTables.find(({ name }) => name === subject) ?? localTables[0];
  const names = localTables.map(({ name }) => name);
  return (
    <Page
      title={title}
      hint={hint}
      tools={
        table && (
          <Subject label="Select target table" page={page} value={table.name} options={names} />
        )
      }
    >
      {table ? (
        <Body key={table.name} table={table} />
      ) : (
        <Empty>
          The topology has no local table. Add one under localTables to copy an entity into SQLite
          or PostgreSQL.
        </Empty>
      )}
    </Page>
  );
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LoggedRecord } from '../../app/reports.js';
import { Button, Dialog } from '../parts/controls.js';
import { Badge, Page } from '../parts/page.js';
import { RecordFacts, Records, useRecordSearch } from '../parts/record-search.js';
import { counted, whole } from '../wording.js';

function summaryOf({ fields }: LoggedRecord): string {
  const { kind, file, batch, read, staged, inserted, removed, reason } = fields;
  if (kind === 'DIQM') return reason ?? `${file}${batch ? `, in batch ${batch}` : ''}`;
  if (kind === 'DPQM')
    return `Batch ${batch}: ${counted(Number(read), 'row')} read, ${whole(Number(staged))} staged`;
  return (
    reason ?? `${counted(Number(inserted), 'row')} inserted, ${whole(Number(removed))} removed`
  );
}

export function AuditPage(): JSX.Element {
  const search = useRecordSearch('audit');
  const [opened, setOpened] = useState<LoggedRecord>();
  return (
    <Page
      title="Audit"
      hint="Every file, batch, populate and clear, newest first. It is kept for ever."
    >
      <Records
        search={search}
        label="Audit events"
        empty="Nothing has been ingested or populated yet."
        columns={[
          { title: 'Kind', cell: ({ fields }) => fields.kind },
          { title: 'Of', cell: ({ fields }) => fields.entity ?? fields.localTable },
          { title: 'Status', cell: ({ fields }) => <Badge word={fields.status ?? 'unreadable'} /> },
          {
            title: 'What happened',
            look: 'prose',
            cell: (record) => record.fields._unreadable ?? summaryOf(record),
          },
          {
            title: 'Event',
            cell: (record) => <Button onClick={() => setOpened(record)}>Open</Button>,
          },
        ]}
      />
      {opened && (
        <Dialog title="Audit event" onClose={() => setOpened(undefined)}>
          <RecordFacts record={opened} />
        </Dialog>
      )}
    </Page>
  );
}

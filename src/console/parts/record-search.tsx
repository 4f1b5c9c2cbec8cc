import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LoggedRecord, SearchReport } from '../../app/reports.js';
import { urlOf } from '../api.js';
import { type Loading, useLoad } from '../hooks.js';
import { moment } from '../wording.js';
import { Button, Form, TextField } from './controls.js';
import { Loaded } from './page.js';
import { type Column, Facts, Pager, Table } from './table.js';

export interface RecordSearch {
  readonly found: Loading<SearchReport>;
  readonly text: string;
  /** Where each page after the first starts. */
  readonly starts: readonly number[];
  go(text: string, starts?: readonly number[]): void;
}

export function useRecordSearch(path: string, status?: string): RecordSearch {
  const [{ text, starts }, setPlace] = useState({ text: '', starts: [] as readonly number[] });
  const url = urlOf(path, { text, status, before: starts.at(-1) });
  // A search may read much, so only the plain first page keeps itself fresh.
  const found = useLoad<SearchReport>(url, text || starts.length > 0 ? undefined : 10_000);
  return { found, text, starts, go: (text, starts = []) => setPlace({ text, starts }) };
}

interface Props {
  readonly search: RecordSearch;
  readonly label: string;
  readonly columns: readonly Column<LoggedRecord>[];
  readonly empty: string;
  /** More fields for the form. */
  readonly children?: ComponentChildren;
}

export function Records({ search, label, columns, empty, children }: Props): JSX.Element {
  const { found, text, starts, go } = search;
  const [typed, setTyped] = useState('');
  const submit = (): void => {
    go(typed);
    found.reload();
  };
  const time: Column<LoggedRecord> = { title: 'Time', cell: ({ at }) => moment(at) };
  const whyNone = ({ before }: SearchReport): string => {
    if (before !== null) return 'Nothing in this stretch. Choose Next to search further back.';
    return text ? `Nothing holds “${text}”.` : empty;
  };
  return (
    <div class="panel records">
      <Form class="row" onSubmit={submit}>
        <TextField label="Words to find" type="search" value={typed} onChange={setTyped} />
        {children}
        <Button>Search</Button>
      </Form>
      <Loaded from={found}>
        {(report) => (
          <>
            <Table
              label={label}
              columns={[time, ...columns]}
              rows={report.records}
              empty={whyNone(report)}
            />
            <Pager
              page={starts.length}
              hasMore={report.before !== null}
              onChange={(page) => go(text, [...starts, report.before!].slice(0, page))}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}

export const RecordFacts = ({ record }: { record: LoggedRecord }): JSX.Element => (
  <Facts of={Object.entries(record.fields).filter(([, value]) => value !== null)} />
);

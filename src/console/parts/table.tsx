import type { ComponentChildren, JSX } from 'preact';
import type { TextRecord } from '../../app/reports.js';
import { whole } from '../wording.js';
import { Button } from './controls.js';
import { Empty } from './page.js';

export interface Column<Row> {
  readonly title: string;
  cell(row: Row): ComponentChildren;
  readonly look?: 'number' | 'prose' | undefined;
  readonly sort?: { readonly order: 'ascending' | 'descending' | undefined; toggle(): void };
}

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly empty: ComponentChildren;
}

export const lookOf = (type: string): 'number' | undefined =>
  /^(int|long|double|decimal)/.test(type) ? 'number' : undefined;

/** Tells a missing value from an empty one. */
export const Value = ({ text }: { text: string | null | undefined }): ComponentChildren =>
  text || <span class="hint">{text === '' ? '""' : '–'}</span>;

export const numberColumn = <Row,>(
  title: string,
  of: (row: Row) => number | null,
): Column<Row> => ({
  title,
  look: 'number',
  cell: (row) => <Value text={of(row) === null ? null : whole(of(row)!)} />,
});

export const valueColumns = <Row,>(
  columns: readonly { name: string; type: string }[],
  recordOf: (row: Row) => TextRecord,
): Column<Row>[] =>
  columns.map(({ name, type }) => ({
    title: name,
    look: lookOf(type),
    cell: (row) => <Value text={recordOf(row)[name]} />,
  }));

export function Table<Row>({ label, columns, rows, empty }: TableProps<Row>): JSX.Element {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A keyboard must be able to scroll it.
    <section class="scroll" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look, sort }, at) => (
              <th key={at} scope="col" class={look} aria-sort={sort?.order}>
                {sort ? <Button onClick={sort.toggle}>{title}</Button> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, line) => (
            <tr key={line}>
              {columns.map(({ cell, look }, at) => (
                <td key={at} class={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

interface PagerProps {
  readonly page: number;
  readonly hasMore: boolean;
  onChange(page: number): void;
  readonly children?: ComponentChildren;
}

export const Pager = ({ page, hasMore, onChange, children }: PagerProps): JSX.Element => (
  <div class="tools end">
    <span class="hint">{children}</span>
    {(page > 0 || hasMore) && (
      <>
        <Button isOff={page === 0} onClick={() => onChange(page - 1)}>
          Previous
        </Button>
        <Button isOff={!hasMore} onClick={() => onChange(page + 1)}>
          Next
        </Button>
      </>
    )}
  </div>
);

export const Facts = ({
  of,
}: {
  of: readonly (readonly [string, ComponentChildren])[];
}): JSX.Element => (
  <dl class="facts">
    {of.map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

import type { JSX } from 'preact';
import { Button, CheckBox, TextField } from '../parts/controls.js';

export interface ColumnDraft {
  readonly name: string;
  readonly type: string;
  readonly isKey: boolean;
  readonly isWatched: boolean;
}

const TYPES = ['string', 'boolean', 'int', 'long', 'double', 'decimal(12,2)', 'date', 'timestamp'];

export const NEW_COLUMN: ColumnDraft = { name: '', type: 'string', isKey: false, isWatched: false };

interface Props {
  readonly columns: readonly ColumnDraft[];
  onChange(columns: readonly ColumnDraft[]): void;
}

export const changed = (
  columns: Props['columns'],
  at: number,
  change: Partial<ColumnDraft>,
): ColumnDraft[] => columns.with(at, { ...columns[at]!, ...change });

export const TableEditor = ({ columns, onChange }: Props): JSX.Element => (
  <fieldset class="stack">
    <legend>Columns</legend>
    <datalist id="types">
      {TYPES.map((type) => (
        <option key={type} value={type} />
      ))}
    </datalist>
    {columns.map(({ name, type, isKey }, at) => (
      <div key={at} class="row">
        <TextField
          label={`Column ${at + 1}`}
          required
          value={name}
          onChange={(name) => onChange(changed(columns, at, { name }))}
        />
        <TextField
          label={`Type ${at + 1}`}
          list="types"
          required
          value={type}
          onChange={(type) => onChange(changed(columns, at, { type }))}
        />
        <CheckBox
          label="Key"
          value={isKey}
          onChange={(isKey) => onChange(changed(columns, at, { isKey }))}
        />
        <Button
          label={`Remove column ${at + 1}`}
          onClick={() => onChange(columns.toSpliced(at, 1))}
        >
          Remove
        </Button>
      </div>
    ))}
    <div class="tools">
      <Button onClick={() => onChange([...columns, NEW_COLUMN])}>Add a column</Button>
    </div>
  </fieldset>
);

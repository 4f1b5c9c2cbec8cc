import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LandReport } from '../../app/reports.js';
import { Button, Dialog, TextField } from '../parts/controls.js';
import { counted } from '../wording.js';

type FileInLand = LandReport['inLand'][number];

export interface Answer {
  readonly label: string;
  /** What the person is asked to agree to. */
  readonly effect: string;
  readonly route: 'settle' | 'withdraw';
  readonly options?: object;
}

const WITHDRAW: Answer = {
  label: 'Remove from Land',
  effect: "Nothing is loaded. A copy is kept in Land's .replaced folder.",
  route: 'withdraw',
};

const forced = (effect: string, label = 'Load anyway'): Answer => ({
  label,
  effect,
  route: 'settle',
  options: { force: true },
});

/** By the cause of a hold, or `waiting`. Any other is settled by a corrected upload, or by removing the file. */
const ANSWERS: Record<string, readonly Answer[]> = {
  'same-date': [
    {
      label: 'Replace, as a correction',
      effect: 'It overwrites all rows in Stage.',
      route: 'settle',
    },
    {
      label: 'Add, as a late part',
      effect: 'Its new and changed rows are added to Stage.',
      route: 'settle',
      options: { mode: 'intraday' },
    },
  ],
  'older-date': [forced('Older data takes the place of newer data in Stage.')],
  'would-empty': [forced('Stage is emptied.')],
  'ambiguous-name': [
    {
      label: 'Load with a date',
      effect: 'It is loaded as of this date.',
      route: 'settle',
      options: { asOf: '' },
    },
  ],
  waiting: [forced('The files are loaded without the rest of their delivery.', 'Load now')],
};

/** Here the buttons do what the reason's commands would. */
const withoutCommands = (reason: string): string =>
  reason
    .split(/(?<=\.) (?=[A-Z])/)
    .filter((sentence, at) => at === 0 || !sentence.includes('"lakeweir '))
    .join(' ');

interface Props {
  /** They share a reason, and so are of one batch. */
  readonly files: readonly FileInLand[];
  readonly isBusy: boolean;
  onAnswer(route: Answer['route'], body: object): void;
}

export function HeldFiles({ files, isBusy, onAnswer }: Props): JSX.Element {
  const [asked, setAsked] = useState<Answer>();
  const [asOf, setAsOf] = useState('');
  const { status, cause, reason } = files[0]!;
  const answers = ANSWERS[cause ?? status] ?? [];
  const names = files.map(({ file }) => file);
  const subject = names.length > 3 ? counted(names.length, 'file') : names.join(', ');
  const needsDate = asked?.options !== undefined && 'asOf' in asked.options;
  const answer = ({ route, options }: Answer): void => {
    setAsked(undefined);
    onAnswer(route, { files: names, ...options, ...(needsDate && { asOf }) });
  };
  return (
    <div class="notice warn stack">
      <strong>
        {status === 'held' ? 'Held' : 'Waiting'}: {subject}
      </strong>
      <p>{answers.length > 0 ? withoutCommands(reason ?? '') : reason}</p>
      {cause === 'bad-file' && <p>Upload a corrected file of the same name to replace it.</p>}
      <div class="tools">
        {[...answers, WITHDRAW].map((each) => (
          <Button key={each.label} changes isOff={isBusy} onClick={() => setAsked(each)}>
            {each.label}
          </Button>
        ))}
      </div>
      {asked && (
        <Dialog
          title={`${asked.label}?`}
          onClose={() => setAsked(undefined)}
          confirm={
            <Button look="primary" isOff={needsDate && !asOf} onClick={() => answer(asked)}>
              Go ahead
            </Button>
          }
        >
          <p>
            <strong>{subject}</strong>
          </p>
          <p>{asked.effect}</p>
          {needsDate && (
            <TextField label="Date of the data" type="date" value={asOf} onChange={setAsOf} />
          )}
        </Dialog>
      )}
    </div>
  );
}

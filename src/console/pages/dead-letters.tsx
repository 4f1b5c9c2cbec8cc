import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LoggedRecord, ResubmitReport } from '../../app/reports.js';
import { operate } from '../api.js';
import { useAction } from '../hooks.js';
import { Button, Choice, Dialog, Outcome } from '../parts/controls.js';
import { Badge, Page } from '../parts/page.js';
import { RecordFacts, Records, useRecordSearch } from '../parts/record-search.js';
import { counted } from '../wording.js';

/** Rejects where a letter still can't be used. */
async function resubmit(request: {
  ids: readonly string[] | 'all';
  value?: string | undefined;
}): Promise<string> {
  const { resubmitted, stillBad, reasons } = await operate<ResubmitReport>(
    'dead-letters/resubmit',
    request,
  );
  const done = `Resubmitted ${counted(resubmitted, 'dead letter')}.`;
  if (stillBad === 0) return done;
  const why = [...new Set(reasons.map(({ reason }) => reason))].slice(0, 3).join('\n');
  throw new Error(
    `${resubmitted > 0 ? `${done} ` : ''}${counted(stillBad, 'letter')} still can't be used:\n${why}`,
  );
}

interface LetterProps {
  readonly letter: LoggedRecord;
  /** With what was done, if anything. */
  onClose(done?: string): void;
}

function Letter({ letter, onClose }: LetterProps): JSX.Element {
  const { _id, status, encoding, truncated, topic, value: given } = letter.fields;
  const [value, setValue] = useState(given ?? '');
  const action = useAction();
  const waits = status === 'waiting';
  const isEditable = waits && topic && encoding === 'utf8' && truncated !== 'true' && !letter.isCut;
  const sendOn = async (): Promise<undefined> => {
    onClose(await resubmit({ ids: [_id!], value: value === (given ?? '') ? undefined : value }));
  };
  const confirm = waits && (
    <Button look="primary" changes isOff={action.isBusy} onClick={() => action.run(sendOn)}>
      Resubmit
    </Button>
  );
  return (
    <Dialog title="Dead letter" onClose={() => onClose()} confirm={confirm}>
      <RecordFacts
        record={isEditable ? { ...letter, fields: { ...letter.fields, value: null } } : letter}
      />
      {isEditable && (
        <label class="field">
          Value, which you may correct
          <textarea
            rows={4}
            spellcheck={false}
            value={value}
            onInput={(event) => setValue(event.currentTarget.value)}
          />
        </label>
      )}
      <Outcome of={action} />
    </Dialog>
  );
}

export function DeadLettersPage(): JSX.Element {
  const [status, setStatus] = useState('waiting');
  const [opened, setOpened] = useState<LoggedRecord>();
  const search = useRecordSearch('dead-letters', status);
  const action = useAction();
  const close = (done?: string): void => {
    setOpened(undefined);
    if (!done) return;
    action.run(async () => done);
    search.found.reload();
  };
  const resubmitAll = (): Promise<string> => resubmit({ ids: 'all' }).finally(search.found.reload);
  return (
    <Page
      title="Dead letters"
      hint="Input that could not be used. Correct a value or the topology, then resubmit."
      tools={
        <Button changes isOff={action.isBusy} onClick={() => action.run(resubmitAll)}>
          Resubmit all that wait
        </Button>
      }
    >
      <Outcome of={action} />
      <Records
        search={search}
        label="Dead letters"
        empty={
          status === 'waiting' ? 'No dead letter is waiting.' : 'There are no such dead letters.'
        }
        columns={[
          { title: 'Status', cell: ({ fields }) => <Badge word={fields.status!} /> },
          {
            title: 'From',
            cell: ({ fields: { topic, file, line } }) => topic ?? (file && `${file} line ${line}`),
          },
          { title: 'Reason', look: 'prose', cell: ({ fields }) => fields.reason },
          {
            title: 'Value',
            look: 'prose',
            cell: ({ fields }) => <code>{fields.value?.slice(0, 200)}</code>,
          },
          {
            title: 'Letter',
            cell: (letter) => <Button onClick={() => setOpened(letter)}>Open</Button>,
          },
        ]}
      >
        <Choice
          label="Status"
          value={status}
          options={['waiting', 'resubmitted', 'all']}
          onChange={(chosen) => {
            setStatus(chosen);
            search.go(search.text);
          }}
        />
      </Records>
      {opened && <Letter letter={opened} onClose={close} />}
    </Page>
  );
}

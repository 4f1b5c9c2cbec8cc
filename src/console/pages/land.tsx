import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { IngestResult, LandReport } from '../../app/reports.js';
import { operate, send, urlOf } from '../api.js';
import { useAction, useLoad, useTopology } from '../hooks.js';
import { Button, Outcome, Subject } from '../parts/controls.js';
import { Badge, Empty, Loaded, Page, type PageProps, Panel } from '../parts/page.js';
import { type Column, numberColumn, Pager, Table, Value } from '../parts/table.js';
import { counted, moment, size, whole } from '../wording.js';
import { HeldFiles } from './held-files.js';

type Row<List extends 'inLand' | 'files' | 'batches'> = LandReport[List][number];

const STATUS: Column<{ status: string }> = {
  title: 'Status',
  cell: ({ status }) => <Badge word={status} />,
};
const SIZE: Column<{ bytes: number }> = {
  title: 'Size',
  look: 'number',
  cell: ({ bytes }) => size(bytes),
};
const AS_OF: Column<{ asOf: string | null }> = {
  title: 'As of',
  cell: ({ asOf }) => <Value text={asOf} />,
};
const RECORDED: Column<{ recordedAt: string }> = {
  title: 'Recorded',
  cell: ({ recordedAt }) => moment(recordedAt),
};
const BATCH = numberColumn<{ batch: number | null }>('Batch', ({ batch }) => batch);
const COUNTS = (['Files', 'Read', 'Staged', 'Unchanged', 'Filtered', 'Rejected'] as const).map(
  (title) =>
    numberColumn<Row<'batches'>>(
      title,
      (batch) => batch[title.toLowerCase() as Lowercase<typeof title>],
    ),
);

function sentenceOf({ batches, kept }: IngestResult): string {
  const staged = batches.map(
    ({ batch, read, staged }) =>
      `Batch ${batch} read ${counted(read, 'row')} and staged ${whole(staged)}.`,
  );
  const left =
    kept.length > 0 ? [`${counted(kept.length, 'file')} stayed in Land; see why below.`] : [];
  return [...staged, ...left].join(' ') || 'Land has nothing new.';
}

function DropZone({
  isBusy,
  onFiles,
}: {
  isBusy: boolean;
  onFiles(files: File[]): void;
}): JSX.Element {
  const [isOver, setOver] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const drag = (event: DragEvent): void => {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles([...(event.dataTransfer?.files ?? [])]);
  };
  const choose = (): void => {
    onFiles([...input.current!.files!]);
    input.current!.value = '';
  };
  return (
    <section
      aria-label="Upload"
      class={`drop ${isOver ? 'over' : ''}`}
      onDragOver={drag}
      onDragLeave={drag}
      onDrop={drag}
    >
      <strong>Drop files here</strong>
      <span class="hint">Files that you drop together are processed together.</span>
      <Button changes isOff={isBusy} onClick={() => input.current!.click()}>
        Choose files
      </Button>
      <input ref={input} type="file" multiple hidden onChange={choose} />
    </section>
  );
}

function Land({ entity }: { entity: string }): JSX.Element {
  const [page, setPage] = useState(0);
  const [step, setStep] = useState<string>();
  const [hasKept, setHasKept] = useState(false);
  const loading = useLoad<LandReport>(urlOf(`entities/${entity}/land`, { page }), 3000);
  const action = useAction();
  const process = async (route: string, body: object): Promise<string> => {
    setStep('Processing Land…');
    const result = await operate<IngestResult>(`entities/${entity}/${route}`, body).finally(
      loading.reload,
    );
    setHasKept(result.kept.length > 0);
    return sentenceOf(result);
  };
  const upload = async (files: readonly File[]): Promise<string> => {
    const uploads: string[] = [];
    for (const file of files) {
      setStep(`Uploading ${file.name} (${size(file.size)})…`);
      const url = urlOf('uploads', { file: file.name });
      uploads.push((await send<{ upload: string }>(url, file, 'application/octet-stream')).upload);
    }
    return process('ingest', { uploads });
  };
  const original = (file: string, batch?: number): JSX.Element => (
    <a
      href={urlOf(`entities/${entity}/original`, { file, batch })}
      download
      title="Download the original"
    >
      {file}
    </a>
  );
  const groupsOf = ({ inLand }: LandReport): Row<'inLand'>[][] =>
    [...new Set(inLand.map(({ reason }) => reason))]
      .filter((reason) => reason !== null)
      .map((reason) => inLand.filter((file) => file.reason === reason));

  return (
    <>
      <DropZone
        isBusy={action.isBusy}
        onFiles={(files) => files.length > 0 && action.run(() => upload(files))}
      />
      <Outcome of={action} busy={step} tone={hasKept ? 'warn' : 'good'} />
      <Loaded from={loading}>
        {(land) => (
          <>
            <Panel
              title="In Land"
              hint={
                land.inLandCount > land.inLand.length &&
                `The first ${land.inLand.length} of ${whole(land.inLandCount)} files.`
              }
              tools={
                <Button
                  changes
                  isOff={action.isBusy}
                  onClick={() => action.run(() => process('ingest', {}))}
                >
                  Run now
                </Button>
              }
            >
              {groupsOf(land).map((files) => (
                <HeldFiles
                  key={files[0]!.reason}
                  files={files}
                  isBusy={action.isBusy}
                  onAnswer={(route, body) => action.run(() => process(route, body))}
                />
              ))}
              <Table<Row<'inLand'>>
                label="Files in Land"
                rows={land.inLand}
                empty="No file is waiting."
                columns={[
                  { title: 'File', cell: ({ file }) => original(file) },
                  STATUS,
                  SIZE,
                  { title: 'Landed', cell: ({ landedAt }) => moment(landedAt) },
                ]}
              />
            </Panel>
            <Panel
              title="Ingested files (DIQM)"
              hint="What became of each file. A name downloads the original."
            >
              <Table<Row<'files'>>
                label="DIQM"
                rows={land.files}
                empty="No file has been processed yet."
                columns={[
                  {
                    title: 'File',
                    cell: ({ file, batch }) => (batch === null ? file : original(file, batch)),
                  },
                  ...[STATUS, BATCH, AS_OF],
                  numberColumn('Rows', ({ rows }) => rows),
                  SIZE,
                  {
                    title: 'SHA-256',
                    cell: ({ sha256 }) => <code title={sha256 ?? ''}>{sha256?.slice(0, 12)}</code>,
                  },
                  RECORDED,
                ]}
              />
            </Panel>
            <Panel title="Batches (DPQM)" hint="What each batch did to Stage.">
              <Table<Row<'batches'>>
                label="DPQM"
                rows={land.batches}
                empty="No batch has been staged yet."
                columns={[
                  BATCH,
                  STATUS,
                  { title: 'Mode', cell: ({ mode }) => mode },
                  AS_OF,
                  ...COUNTS,
                  RECORDED,
                ]}
              />
            </Panel>
            <Pager
              page={page}
              hasMore={land.hasMore.files || land.hasMore.batches}
              onChange={setPage}
            />
          </>
        )}
      </Loaded>
    </>
  );
}

export function LandPage({ subject }: PageProps): JSX.Element {
  const names = useTopology()
    .entities.filter(({ takesFiles }) => takesFiles)
    .map(({ name }) => name);
  const entity = names.includes(subject) ? subject : names[0];
  return (
    <Page
      title="Land"
      hint="Files arrive in Land, their rows go to Stage, and the originals are kept in Ingested."
      tools={entity && <Subject label="Entity" page="land" value={entity} options={names} />}
    >
      {entity ? (
        <Land key={entity} entity={entity} />
      ) : (
        <Empty>
          No entity takes files. “lakeweir infer FILE” prints one to add to the topology.
        </Empty>
      )}
    </Page>
  );
}

import { defineEvent, type EventType, withOptionalId } from './event-type.js';

const announcement = defineEvent(
  { name: 'Land', topic: 'land', doc: 'A finished file lies in Land.' },
  {
    entity: ['string', 'Whose Land folder the file is in.'],
    file: ['string', "The file's name in that folder."],
    asOf: ['date?', 'The date of its data. By default, a date in its name, or else today.'],
    mode: ['string?', 'end-of-day or intraday. By default, what the topology says.'],
  },
);

export const landEvent = withOptionalId(announcement);

export const diqmEvent = defineEvent(
  { name: 'Diqm', topic: 'audit', doc: 'The ingestion record: what became of one file.' },
  {
    kind: ['string', 'DIQM.'],
    entity: ['string', "The file's entity."],
    file: ['string', "The file's name."],
    sha256: ['string?', 'Of its bytes; null when they could not be read.'],
    bytes: ['long', 'Its size.'],
    status: ['string', 'staged, waiting, held, withdrawn or reverted.'],
    reason: ['string?', 'Why it is waiting or held, and what to do.'],
    batch: ['long?', 'The batch that staged it.'],
    asOf: ['date?', "Its batch's date."],
    rows: ['long?', 'How many rows were read from it.'],
    archivedAs: ['string?', "Its path in the entity's Ingested folder."],
    landedAt: ['timestamp', 'When it last changed in Land.'],
    recordedAt: ['timestamp', 'When it got this status.'],
  },
);

export const dpqmEvent = defineEvent(
  { name: 'Dpqm', topic: 'audit', doc: 'The processing record: what one batch did to Stage.' },
  {
    kind: ['string', 'DPQM.'],
    entity: ['string', "The batch's entity."],
    batch: ['long', "Counts the entity's batches from 1."],
    status: ['string', 'staged or reverted.'],
    mode: ['string', 'end-of-day when it overwrote Stage, intraday when it appended.'],
    asOf: ['date', 'The date of its data.'],
    files: ['int', 'How many files it read.'],
    read: ['long', 'Rows read: staged + unchanged + filtered + rejected.'],
    staged: ['long', 'Rows written to Stage, deletes included.'],
    unchanged: ['long', 'Rows that delta processing left out.'],
    filtered: ['long', 'Rows that `where` left out.'],
    rejected: ['long', 'Rows sent to dead-letters.'],
    forced: ['boolean', 'Whether --force set the guards aside.'],
    metamodel: ['string', 'A digest of the metamodel that it used.'],
    version: ['long', 'The Delta version of its commit.'],
    startedAt: ['timestamp', 'When reading began.'],
    recordedAt: ['timestamp', 'When it got this status.'],
  },
);

export type LandEvent = typeof landEvent.value;
export type Diqm = typeof diqmEvent.value;
export type Dpqm = typeof dpqmEvent.value;

export const landEvents: readonly EventType<unknown>[] = [landEvent, diqmEvent, dpqmEvent];

import { ByteWriter } from '../../src/bytes/byte-writer.js';
import { parseColumnType } from '../../src/columns/column-type.js';
import { Row } from '../../src/columns/row.js';
import { Correlator } from '../../src/correlator/correlator.js';
import { pendingKeys } from '../../src/correlator/pending.js';
import { restore } from '../../src/correlator/restore.js';
import type { MonitorRules } from '../../src/correlator/rules.js';
import type { StateJournal } from '../../src/correlator/state-journal.js';
import { JsonReader } from '../../src/events/json-reader.js';
import { JsonEncoder } from '../../src/events/row-encoder.js';
import { UTC } from '../../src/time/time-zone.js';
import type { Values } from './naive-monitor.js';

export const columnsOf = (types: Record<string, string>): MonitorRules['columns'] =>
  Object.entries(types).map(([name, type]) => ({ name, type: parseColumnType(type)! }));

export const rulesWith = (changes: Partial<MonitorRules>): MonitorRules => ({
  name: 'm',
  columns: columnsOf({ k: 'string', a: 'int', note: 'string', b: 'int', c: 'int', tag: 'string' }),
  key: ['k'],
  watch: ['a', 'b'],
  deleteOnGet: true,
  onRepeat: 'queue',
  lifetimeMs: Number.POSITIVE_INFINITY,
  maxPending: 1_000_000,
  maxQueue: 10_000,
  maxBytes: 2 ** 30,
  ...changes,
});

/** A correlator that takes and gives plain objects, and saves its state as a task would. */
export class Driver {
  readonly results: Record<string, unknown>[] = [];
  correlator!: Correlator;
  state: Buffer = Buffer.alloc(0);
  #journal!: StateJournal;
  #rules: MonitorRules;
  #offset = 0;

  constructor(rules: MonitorRules) {
    this.#rules = rules;
    this.#start();
  }

  write(values: Values, timeMs = 0): number {
    const row = new Row(this.#rules.columns.length);
    const json = Buffer.from(JSON.stringify(values));
    new JsonReader(this.#rules.columns, UTC).read(json, 0, json.length, row);
    this.correlator.write(row, this.#offset, timeMs);
    return this.#offset++;
  }

  /** Returns how many bytes the commit saved. */
  commit(): number {
    const { bytes, replaces } = this.#journal.takeChange(Buffer.from('notes'));
    this.state = Buffer.concat(replaces ? [bytes] : [this.state, bytes]);
    return bytes.length;
  }

  restart(rules = this.#rules): void {
    this.commit();
    this.#rules = rules;
    this.#start();
  }

  pending(): Values[] {
    return Array.from(pendingKeys(this.correlator), ({ row }) => this.#plain(row));
  }

  #start(): void {
    this.correlator = new Correlator(this.#rules, {
      tuple: (row) => this.results.push(this.#plain(row)),
      expired: (row, _missing, _reason) =>
        this.results.push({ ...this.#plain(row), _missing, _reason }),
    });
    const { journal, changed } = restore([this.correlator], this.state);
    this.#journal = journal;
    for (const correlator of changed) correlator.emitAllReady();
  }

  #plain(row: Row): Values {
    const json = new ByteWriter();
    new JsonEncoder(this.#rules.columns).encode(row, json);
    return JSON.parse(json.view().toString());
  }
}

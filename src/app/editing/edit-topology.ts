import { isDeepStrictEqual } from 'node:util';
import { type Document, isAlias, isMap, isNode, parseDocument, type YAMLMap } from 'yaml';
import { UsageError } from '../../diagnostics/errors.js';
import { parseTopology } from '../../topology/load-topology.js';
import type { Topology } from '../../topology/topology-schema.js';

export interface MonitorEdit {
  /** Refuses a name that is taken, where an edit would replace that monitor. */
  readonly isNew: boolean;
  readonly name: string;
  readonly table: string;
  readonly watch: readonly string[];
  readonly deleteOnGet: boolean;
  readonly comment: string;
  /** Adds the monitor's table, or changes it. */
  readonly tableEdit?: TableEdit | undefined;
}

export interface TableEdit {
  readonly isNew: boolean;
  readonly key: readonly string[];
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

export interface EditedTopology {
  readonly text: string;
  readonly topology: Topology;
  /** The edited entries alone, since the rest of the file may hold secrets. */
  readonly excerpt: string;
}

const STYLE = { lineWidth: 0, flowCollectionPadding: false, blockQuote: false };
const parse = (text: string): Document => parseDocument(text, { merge: true });
const plain = (node: unknown, document: Document): unknown =>
  isNode(node) ? node.toJS(document) : node;

function mapAt(document: Document, parent: YAMLMap, key: string): YAMLMap {
  if ((parent.get(key) ?? null) === null) parent.set(key, document.createNode({}));
  const node = parent.get(key);
  if (isMap(node) && !node.anchor) {
    // An empty `{}` would otherwise keep all that is added on its line.
    if (node.items.length === 0) node.flow = false;
    return node;
  }
  const fault = isAlias(node) || isMap(node) ? 'is shared through a YAML anchor' : 'is no mapping';
  throw new UsageError(`${key} ${fault}, so it can only be edited in the file.`);
}

/** Leaves a value that is right as it is written, with its comment. */
function put(document: Document, map: YAMLMap, key: string, value: unknown): void {
  const before = map.get(key, true);
  if (isDeepStrictEqual(plain(before, document), value)) return;
  const node = document.createNode(value, { flow: true });
  node.comment = before?.comment;
  map.set(key, node);
}

function entryOf(document: Document, noun: string, name: string, isNew: boolean): YAMLMap {
  const section = mapAt(document, document.contents as YAMLMap, `${noun}s`);
  if (isNew && section.has(name))
    throw new UsageError(`There is already a ${noun} ${name}. Choose another name.`);
  if (!isNew && !section.has(name)) throw new UsageError(`There is no ${noun} ${name} to edit.`);
  return mapAt(document, section, name);
}

function editTable(document: Document, name: string, { isNew, key, columns }: TableEdit): void {
  const names = columns.map((column) => column.name);
  const twice = names.find((each, at) => names.indexOf(each) < at);
  if (twice !== undefined) throw new UsageError(`Two columns are named ${twice}. Rename one.`);
  const table = entryOf(document, 'table', name, isNew);
  if (key.length > 0 || table.has('key')) put(document, table, 'key', key);
  const written = mapAt(document, table, 'columns');
  written.items = written.items.filter((pair) => names.includes(String(pair.key)));
  for (const { name, type } of columns) {
    if (isMap(written.get(name))) put(document, mapAt(document, written, name), 'type', type);
    else put(document, written, name, type);
  }
}

function editMonitor(document: Document, edit: MonitorEdit, before: Topology): void {
  const monitor = entryOf(document, 'monitor', edit.name, edit.isNew);
  const {
    table = edit.table,
    deleteOnGet = true,
    comment = '',
  } = before.monitors.get(edit.name) ?? {};
  if (table !== edit.table) {
    throw new UsageError(
      `Monitor ${edit.name} would drop the values that wait in table ${table}. Add a new monitor for the other table.`,
    );
  }
  put(document, monitor, 'table', edit.table);
  put(document, monitor, 'watch', edit.watch);
  if (edit.deleteOnGet !== deleteOnGet) put(document, monitor, 'deleteOnGet', edit.deleteOnGet);
  if (edit.comment === comment) return;
  if (edit.comment === '') monitor.delete('comment');
  else put(document, monitor, 'comment', edit.comment);
}

/** The library keeps comments but not spacing, so each line that says the same gets its own back. */
function printLike(original: string, document: Document): string {
  const indent = /^( +)[^\s#]/m.exec(original)?.[1]?.length ?? 2;
  const printed = document.toString({ ...STYLE, indent });
  const essence = (line: string): string => line.replace(/(?<=\S)\s+/g, '');
  const spaced = new Map(original.split(/\r?\n/).map((line) => [essence(line), line]));
  const respaced = printed.split('\n').map((line) => (line && spaced.get(essence(line))) ?? line);
  const again = parse(respaced.join('\n'));
  const isSame = again.errors.length === 0 && isDeepStrictEqual(again.toJS(), document.toJS());
  return (isSame ? respaced : printed.split('\n')).join(original.includes('\r\n') ? '\r\n' : '\n');
}

function excerptOf(text: string, { name, table, tableEdit }: MonitorEdit): string {
  const whole = parse(text).toJS();
  const excerpt = parse('');
  const tables = tableEdit && { tables: { [table]: whole.tables[table] } };
  excerpt.contents = excerpt.createNode({ ...tables, monitors: { [name]: whole.monitors[name] } });
  for (const path of [
    ['tables', table, 'key'],
    ['monitors', name, 'watch'],
  ]) {
    const list = excerpt.getIn(path);
    if (isNode(list)) Object.assign(list, { flow: true });
  }
  return excerpt.toString(STYLE);
}

/** A topology's text with a monitor added or changed. Throws where the result is no valid topology. */
export function editTopology(text: string, file: string, edit: MonitorEdit): EditedTopology {
  // The loader would fill in the variable, and the console would then show its value.
  if (JSON.stringify(edit).includes('${'))
    throw new UsageError(
      'An environment variable can only be used by editing the file. Leave out "${".',
    );
  const document = parse(text);
  if (edit.tableEdit) editTable(document, edit.table, edit.tableEdit);
  editMonitor(document, edit, parseTopology(text, file));
  const edited = printLike(text, document);
  return { text: edited, topology: parseTopology(edited, file), excerpt: excerptOf(edited, edit) };
}

import type { MonitorRules } from '../correlator/rules.js';
import type { Monitor, Table } from '../topology/monitor-schema.js';
import type { Topology } from '../topology/topology-schema.js';

export const MAX_HELD_BYTES = 2 ** 30;

export const rulesOf = (monitor: Monitor, table: Table): MonitorRules => ({
  name: monitor.name,
  columns: table.columns,
  key: table.key,
  watch: monitor.watch,
  deleteOnGet: monitor.deleteOnGet,
  onRepeat: monitor.onRepeat,
  lifetimeMs: monitor.lifetime ?? table.lifetime ?? Number.POSITIVE_INFINITY,
  timesMayLag: table.sources.length > 0,
  maxPending: monitor.maxPending ?? table.maxPending,
  maxQueue: monitor.maxQueue ?? table.maxQueue,
  maxBytes: MAX_HELD_BYTES,
});

export const monitorsOn = ({ monitors }: Topology, table: Table): MonitorRules[] =>
  [...monitors.values()]
    .filter((monitor) => monitor.table === table.name)
    .map((monitor) => rulesOf(monitor, table));

/** Without the topology's prefix. One job serves all of a table's monitors. */
export const jobNameOf = (table: Table): string => `table.${table.name}`;

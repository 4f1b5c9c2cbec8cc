// A producer, the topology and a consumer in one process. Run `lakeweir types` first.
import { connect } from 'lakeweir';
import type { Topology } from './lakeweir-types/topology.js';

const plant = await connect<Topology>();
try {
  const press = await plant.writer('press');
  await press.writeAll([
    { device: 'p1', temperature: 71.5, at: new Date('2026-03-04T08:00:00Z') },
    { device: 'p2', temperature: 64 },
    { device: 'p1', pressure: 2.4, strokes: 9_007_199_254_740_993n },
  ]);

  await plant.run({ drain: true });

  for await (const tuple of plant.tuples('press_ready', { group: 'report', drain: true })) {
    const { device, temperature, pressure, strokes, at } = tuple;
    console.log(
      `${device}: ${temperature.toFixed(1)} C, ${pressure} bar, ${strokes} strokes at ${at}`,
    );
  }
} finally {
  await plant.close();
}

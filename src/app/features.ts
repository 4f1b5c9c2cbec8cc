import { entityFeeds, longestChain } from '../topology/flows.js';
import type { Topology } from '../topology/topology-schema.js';
import type { Feature } from './feature.js';

/**
 * The features that a topology uses, in the order that data flows, and as often as data can pass
 * through them. The others are never loaded.
 */
export async function flowOf(topology: Topology): Promise<Feature[]> {
  const entities = [...topology.entities.values()];
  const flow: Feature[] = [];
  if (entities.some(({ source }) => source === undefined))
    flow.push((await import('./land-feature.js')).landFeature);
  for (let tables = longestChain(topology); tables > 0; tables--) {
    if (entityFeeds(topology).length > 0)
      flow.push((await import('./bridge-feature.js')).publishingFeature);
    if (topology.monitors.size > 0)
      flow.push((await import('./monitor-feature.js')).monitorFeature);
    if (entities.some(({ source }) => source !== undefined))
      flow.push((await import('./bridge-feature.js')).stagingFeature);
  }
  if (topology.localTables.size > 0)
    flow.push((await import('./populate-feature.js')).populateFeature);
  return flow;
}

export const featuresOf = async (topology: Topology): Promise<Feature[]> => [
  ...new Set(await flowOf(topology)),
];

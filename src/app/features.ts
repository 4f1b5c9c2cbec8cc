import type { Topology } from '../topology/topology-schema.js';
import type { Feature } from './feature.js';
import type { Workspace } from './workspace.js';

/** The features that a topology uses, in the order that data flows. The others are never loaded. */
export async function featuresOf({
  entities,
  monitors,
  localTables,
}: Topology): Promise<Feature[]> {
  const features: Feature[] = [];
  if (entities.size > 0) features.push((await import('./land-feature.js')).landFeature);
  if (monitors.size > 0) features.push((await import('./monitor-feature.js')).monitorFeature);
  if (localTables.size > 0) features.push((await import('./populate-feature.js')).populateFeature);
  return features;
}

export async function validateTopology(workspace: Workspace): Promise<void> {
  for (const feature of await featuresOf(workspace.topology)) await feature.validate?.(workspace);
}

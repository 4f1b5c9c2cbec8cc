import type { Topology } from '../topology/topology-schema.js';
import type { Feature } from './feature.js';

/** The features that a topology uses, in the order that data flows. The others are never loaded. */
export async function featuresOf({ entities }: Topology): Promise<Feature[]> {
  const features: Feature[] = [];
  if (entities.size > 0) features.push((await import('./land-feature.js')).landFeature);
  return features;
}

import type { Feature } from './feature.js';

export const landFeature: Feature = { pipelines: async () => [], status: async () => [] };

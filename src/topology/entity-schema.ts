import type { z } from 'zod';
import { type Problem, section } from './schema-parts.js';

export const entitySchema = section({});

export type Entity = z.output<typeof entitySchema> & { readonly name: string };

export const entityProblems = (_entities: ReadonlyMap<string, Entity>): Problem[] => [];

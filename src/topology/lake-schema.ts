import { z } from 'zod';
import { section } from './schema-parts.js';
import { secret, tlsSchema, urlOrSection } from './security-schema.js';

const LAKE =
  'The lake is written s3://bucket or s3://bucket/folder. Leave it out to use the data folder.';

export const lakeSchema = urlOrSection(
  section({
    url: z
      .string()
      .regex(/^s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/(?!\.\.?(\/|$))[^/]+)*\/?$/, LAKE),
    endpoint: z.string().optional(),
    region: z.string().optional(),
    accessKeyId: secret.optional(),
    secretAccessKey: secret.optional(),
    sessionToken: secret.optional(),
    tls: tlsSchema.optional(),
  }).refine(
    ({ accessKeyId, secretAccessKey }) => !accessKeyId === !secretAccessKey,
    'Give both accessKeyId and secretAccessKey.',
  ),
);

export type LakeSettings = z.output<typeof lakeSchema>;

import { z } from 'zod';
import { section } from './schema-parts.js';
import { secret, tlsSchema, urlOrSection } from './security-schema.js';

const LAKE =
  'The lake is written s3://bucket or s3://bucket/folder. Leave it out to use the data folder.';

export const lakeSchema = urlOrSection(
  section({
    url: z
      .string()
      .regex(/^s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/(?!\.\.?(\/|$))[^/]+)*\/?$/, LAKE)
      .describe('`s3://bucket` or `s3://bucket/folder`.'),
    endpoint: z
      .string()
      .optional()
      .describe(
        "The URL of a store other than Amazon's. By default `AWS_ENDPOINT_URL_S3`, then `AWS_ENDPOINT_URL`.",
      ),
    region: z
      .string()
      .optional()
      .describe(
        'By default `AWS_REGION`, then `AWS_DEFAULT_REGION`. Amazon needs it. With an endpoint it falls back to `us-east-1`.',
      ),
    accessKeyId: secret
      .optional()
      .describe(
        'Without it, the key is `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`.',
      ),
    secretAccessKey: secret.optional().describe("The key's secret."),
    sessionToken: secret.optional().describe('For a temporary key.'),
    tls: tlsSchema.optional().describe('A private authority or a client certificate.'),
  }).refine(
    ({ accessKeyId, secretAccessKey }) => !accessKeyId === !secretAccessKey,
    'Give both accessKeyId and secretAccessKey.',
  ),
);

export type LakeSettings = z.output<typeof lakeSchema>;

import { unescape as decodePercents } from 'node:querystring';
import { z } from 'zod';
import { Secret } from '../diagnostics/secret.js';
import { withoutSecrets } from '../diagnostics/wording.js';
import { positiveDuration, section } from './schema-parts.js';
import { secret, type TlsSettings, tlsSchema, urlOrSection } from './security-schema.js';

const BROKER = 'A broker is written host:port, like localhost:9092.';
const REGISTRY = 'The registry is a URL, like http://localhost:8081.';

/** A string may hold several, as KAFKA_BROKERS does. */
const brokers = z.preprocess(
  (given) =>
    [given].flat().flatMap((each) => (typeof each === 'string' ? each.split(/ *, */) : [each])),
  z.array(z.string(BROKER).regex(/^[\w.-]+:\d{1,5}$/, BROKER)).min(1, BROKER),
);

const sasl = section({
  mechanism: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512']))
    .describe('`plain`, `scram-sha-256` or `scram-sha-512`.'),
  username: z.string().describe('The user.'),
  password: secret.describe('Its password.'),
});

const registryFields = section({
  url: z
    .url({ protocol: /^https?$/, error: REGISTRY })
    // A password with one of these in it would be taken for a host and a path, and sent there.
    .refine(
      (url) => !/\/\/.*[/?#\\].*@/.test(url),
      'Give the login as username and password beside url, not inside it.',
    )
    .describe('With `https`, the certificate is checked.'),
  username: z
    .string()
    .optional()
    .describe('For basic authentication. The login may also stand in the URL, percent-encoded.'),
  password: secret.optional().describe('Its password.'),
  token: secret.optional().describe('A bearer token, instead.'),
  tls: tlsSchema.optional().describe('A private authority or a client certificate.'),
})
  .refine(({ username, password }) => !username === !password, 'Give both username and password.')
  .refine(({ username, token }) => !(username && token), 'Give a token or a username, not both.')
  .refine(({ url, tls }) => !tls || /^https/i.test(url), 'With tls, the url starts with https.');

export interface RegistrySettings {
  /** Without a login. */
  readonly url: string;
  /** The value of the Authorization header. */
  readonly authorization: Secret | undefined;
  readonly tls: TlsSettings | undefined;
}

function registrySettings(given: z.output<typeof registryFields>): RegistrySettings {
  const url = new URL(given.url);
  const username = given.username ?? decodePercents(url.username);
  const password = given.password?.reveal() ?? decodePercents(url.password);
  const authorization = given.token
    ? `Bearer ${given.token.reveal().trim()}`
    : username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  return {
    url: withoutSecrets(given.url),
    authorization: authorization ? new Secret(authorization) : undefined,
    tls: given.tls,
  };
}

export const kafkaSchema = section({
  brokers: brokers.describe('Each is `host:port`. One string with commas will do too.'),
  tls: z
    .union([z.boolean(), tlsSchema], 'It is true, false or a mapping.')
    .optional()
    .describe('By default `true` with `sasl`, and `false` without.'),
  sasl: sasl.optional().describe('The [login](security.md).'),
  schemaRegistry: urlOrSection(registryFields.transform(registrySettings))
    .optional()
    .describe(
      'A Confluent-compatible registry, or just its `url`. With one, records are Avro; without, JSON.',
    ),
  replicationFactor: z
    .int()
    .min(1)
    .max(100)
    .optional()
    .describe(
      'For the topics that Lakeweir creates. By default 3, or the number of brokers if that is less. A broker that is down counts.',
    ),
  minInSyncReplicas: z
    .int()
    .min(1)
    .optional()
    .describe('By default 2 with three or more replicas, else 1.'),
  sessionTimeout: positiveDuration
    .prefault('10s')
    .describe("How long a dead worker's partitions wait for another."),
})
  .refine(
    ({ replicationFactor = 0, minInSyncReplicas = 0 }) => minInSyncReplicas <= replicationFactor,
    {
      path: ['minInSyncReplicas'],
      error: 'It needs a replicationFactor that is at least as high.',
    },
  )
  .transform((kafka) => {
    // A login crosses the network unencrypted only when the topology says so.
    const tls = kafka.tls ?? kafka.sasl !== undefined;
    return { ...kafka, tls: tls === true ? ({} as TlsSettings) : tls || undefined };
  });

export type KafkaSettings = z.output<typeof kafkaSchema>;

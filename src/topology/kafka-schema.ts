import { z } from 'zod';
import { positiveDuration, section } from './schema-parts.js';

const BROKER = 'A broker is written host:port, like localhost:9092.';

/** A string may hold several, as KAFKA_BROKERS does. */
const brokers = z.preprocess(
  (given) =>
    [given].flat().flatMap((each) => (typeof each === 'string' ? each.split(/ *, */) : [each])),
  z.array(z.string(BROKER).regex(/^[\w.-]+:\d{1,5}$/, BROKER)).min(1, BROKER),
);

export const kafkaSchema = section({
  brokers,
  schemaRegistry: z
    .url({ protocol: /^https?$/, error: 'The registry is a URL, like http://localhost:8081.' })
    .optional(),
  sessionTimeout: positiveDuration.prefault('10s'),
});

import { z } from 'zod';
import { Secret } from '../diagnostics/secret.js';
import { section } from './schema-parts.js';

export const secret = z.string().transform((text) => new Secret(text));

export const tlsSchema = section({
  ca: secret
    .optional()
    .describe(
      "The authorities to trust, in place of Node's own list: PEM text, or the path of a PEM file from the working directory.",
    ),
  cert: secret.optional().describe('A client certificate for mutual TLS, given in the same way.'),
  key: secret.optional().describe('Its private key, given in the same way.'),
  passphrase: secret.optional().describe('For an encrypted key.'),
}).refine(({ cert, key }) => !cert === !key, 'A client certificate needs both cert and key.');

export type TlsSettings = z.output<typeof tlsSchema>;

/** A section that may be given as just its `url`. */
export const urlOrSection = <Section extends z.ZodType>(
  schema: Section,
): z.ZodType<z.output<Section>> =>
  z.preprocess((given) => (typeof given === 'string' ? { url: given } : given), schema);

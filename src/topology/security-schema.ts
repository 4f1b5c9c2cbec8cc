import { z } from 'zod';
import { Secret } from '../diagnostics/secret.js';
import { section } from './schema-parts.js';

export const secret = z.string().transform((text) => new Secret(text));

/** Each of `ca`, `cert` and `key` is the path of a PEM file, or the PEM text itself. */
export const tlsSchema = section({
  ca: secret.optional(),
  cert: secret.optional(),
  key: secret.optional(),
  passphrase: secret.optional(),
}).refine(({ cert, key }) => !cert === !key, 'A client certificate needs both cert and key.');

export type TlsSettings = z.output<typeof tlsSchema>;

/** A section that may be given as just its `url`. */
export const urlOrSection = <Section extends z.ZodType>(
  schema: Section,
): z.ZodType<z.output<Section>> =>
  z.preprocess((given) => (typeof given === 'string' ? { url: given } : given), schema);

import { LakeweirError, messageOf } from './errors.js';

/** By OpenSSL's wording, since clients keep only the message. `setting` is the topology's key. */
const FAULTS: readonly [RegExp, (found: string, setting: string) => string][] = [
  [
    /alert (bad certificate|certificate \w+|unknown ca)/,
    (found, setting) =>
      `wants a client certificate that it trusts (${found}). Check ${setting}.cert and ${setting}.key.`,
  ],
  [
    /(?<=altnames: ).*/,
    (found) => `has a certificate for another name (${found}). Use a name that it lists.`,
  ],
  [
    /certificate (has expired|is not yet valid)/,
    (found) => `has a certificate that is out of date (${found}). Renew it, or check the clock.`,
  ],
  [
    /self.signed certificate|unable to (verify the first|get (local )?issuer) certificate|certificate signature failure/,
    (found, setting) =>
      `has a certificate that is not trusted (${found}). Set ${setting}.ca to its authority's certificate.`,
  ],
  [/wrong version number|packet length too long/, () => 'does not speak TLS. Check the port.'],
];

/** What to throw for a TLS failure that no retry would mend; undefined for any other failure. */
export function tlsFault(error: unknown, server: string, setting: string): Error | undefined {
  for (const [pattern, explain] of FAULTS) {
    const found = pattern.exec(messageOf(error));
    if (found) return new LakeweirError(`${server} ${explain(found[0].trim(), setting)}`);
  }
  return undefined;
}

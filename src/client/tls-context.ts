import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import { codeOf, LakeweirError, messageOf } from '../diagnostics/errors.js';
import type { TlsSettings } from '../topology/security-schema.js';

const PEM_START = '-----BEGIN';

/** Reads the certificates that `setting`, a key of the topology, names. */
export function tlsContext(tls: TlsSettings, setting: string): SecureContext {
  const pem = (part: 'ca' | 'cert' | 'key'): string | undefined => {
    const given = tls[part]?.reveal();
    if (given === undefined || given.includes(PEM_START)) return given;
    let text: string;
    try {
      text = readFileSync(given, 'utf8');
    } catch (error) {
      // What was given is not shown, since it may be a key in a form other than PEM.
      throw new LakeweirError(
        `Can't read the file that ${setting}.${part} names (${codeOf(error)}). Give a PEM file's path, or its text.`,
      );
    }
    if (text.includes(PEM_START)) return text;
    throw new LakeweirError(
      `The file that ${setting}.${part} names is not PEM. Convert a Java or PKCS #12 store with "openssl pkcs12".`,
    );
  };
  const [ca, cert, key] = [pem('ca'), pem('cert'), pem('key')];
  try {
    // Node passes over an authority that it can't parse, and then trusts nobody.
    if (ca) new X509Certificate(ca);
    return createSecureContext({ ca, cert, key, passphrase: tls.passphrase?.reveal() });
  } catch (error) {
    throw new LakeweirError(
      `Can't use ${setting}: ${messageOf(error).replace(/.*::/, '')}. ` +
        'Check that ca and cert are certificates, that key belongs to cert, and the passphrase.',
    );
  }
}

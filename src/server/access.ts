import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { LakeweirError } from '../diagnostics/errors.js';
import { HttpError } from './http-error.js';

export type Right = 'change' | 'read';

const VARIABLES = { change: 'LAKEWEIR_TOKEN', read: 'LAKEWEIR_READ_TOKEN' } as const;
const TOKEN = /^[!-~]{16,}$/;
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

/** Who may ask for what. */
export class Access {
  readonly #key = randomBytes(32);
  /** Digests of the tokens, which also serve as sessions. They mean nothing to another process. */
  readonly #passes = new Map<Right, Buffer>();

  /** Throws where the address would be open to others without a token. */
  constructor(host: string, environment: NodeJS.ProcessEnv) {
    for (const right of ['read', 'change'] as const) {
      const token = environment[VARIABLES[right]];
      if (!token) continue;
      if (!TOKEN.test(token)) {
        throw new LakeweirError(
          `${VARIABLES[right]} needs at least 16 characters, all ASCII and none a space. Make one with "openssl rand -hex 24".`,
        );
      }
      if (this.#rightOf(this.#digest(token)))
        throw new LakeweirError(`${VARIABLES.read} must differ from ${VARIABLES.change}.`);
      this.#passes.set(right, this.#digest(token));
    }
    if (this.#passes.size > 0 || LOOPBACK.test(host)) return;
    throw new LakeweirError(
      `Others could reach the console on ${host}, so it needs a token. Set ${VARIABLES.change}, or ${VARIABLES.read} for one that can change nothing.`,
    );
  }

  /** Refuses a name that another site has pointed at this machine. With tokens, such a site has none. */
  checkHost({ headers: { host = '' } }: IncomingMessage): void {
    if (this.#passes.size > 0 || LOOPBACK.test(host.replace(/:\d+$/, ''))) return;
    throw new HttpError(
      403,
      `Without a token the console answers only to localhost. Set ${VARIABLES.change} to use another name.`,
    );
  }

  /** Refuses what another site's page asks for. Programs send neither header. */
  checkOrigin({
    headers: { host, origin, 'sec-fetch-site': site = 'none' },
  }: IncomingMessage): void {
    const isOwn =
      origin === undefined || origin === `http://${host}` || origin === `https://${host}`;
    if (isOwn && (site === 'same-origin' || site === 'none')) return;
    throw new HttpError(403, "Another site's page can't use this API.");
  }

  /** Throws unless the request may do what its method does. */
  authorize(request: IncomingMessage): Right {
    const right = this.#passes.size === 0 ? 'change' : this.#rightOf(this.#passOf(request));
    if (!right) throw new HttpError(401, 'This needs a token. Send "Authorization: Bearer TOKEN".');
    if (right === 'change' || request.method === 'GET' || request.method === 'HEAD') return right;
    throw new HttpError(403, 'This token is read-only, so nothing was changed.');
  }

  /** A Set-Cookie value that stands for a token until the browser or the worker stops. */
  signIn(request: IncomingMessage, token: string): string {
    const pass = this.#digest(token);
    if (!this.#rightOf(pass)) throw new HttpError(401, 'That is not a token of this worker.');
    const secure = request.headers.origin?.startsWith('https:') ? '; Secure' : '';
    return `${this.#cookieName(request)}=${pass.toString('hex')}; Path=/; HttpOnly; SameSite=Strict${secure}`;
  }

  /** Browsers share cookies among a host's ports, and a machine may run several consoles. */
  #cookieName({ headers }: IncomingMessage): string {
    return `lakeweir${/:(\d+)$/.exec(headers.host ?? '')?.[1] ?? ''}`;
  }

  #passOf(request: IncomingMessage): Buffer {
    const { authorization = '', cookie = '' } = request.headers;
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (token) return this.#digest(token);
    const session = new RegExp(`(?:^|; )${this.#cookieName(request)}=([\\da-f]{64})`).exec(cookie);
    return Buffer.from(session?.[1] ?? '', 'hex');
  }

  #digest(token: string): Buffer {
    return createHmac('sha256', this.#key).update(token).digest();
  }

  #rightOf(pass: Buffer): Right | undefined {
    return [...this.#passes].find(
      ([, known]) => known.length === pass.length && timingSafeEqual(known, pass),
    )?.[0];
  }
}

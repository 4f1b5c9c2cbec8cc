import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import type { SecureContext } from 'node:tls';
import aws4 from 'aws4';
import { LakeweirError, messageOf, OutageError } from '../../diagnostics/errors.js';
import type { Secret } from '../../diagnostics/secret.js';
import { tlsFault } from '../../diagnostics/tls-faults.js';
import { XmlElement } from './s3-xml.js';

export interface S3Options {
  readonly bucket: string;
  /** Empty, or ends with `/`. */
  readonly prefix: string;
  /** The URL of the bucket itself, without a last `/`. */
  readonly bucketUrl: string;
  readonly region: string;
  readonly accessKeyId: Secret;
  readonly secretAccessKey: Secret;
  readonly sessionToken?: Secret | undefined;
  readonly tls?: SecureContext | undefined;
}

export interface S3Request {
  readonly method: 'GET' | 'HEAD' | 'PUT' | 'POST' | 'DELETE';
  /** Within the prefix. Without one, the request is for the bucket. */
  readonly key?: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Buffer;
  /** Statuses besides success that are an answer, and no failure. */
  readonly accepts?: readonly number[];
}

export interface S3Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  /** An earlier try went unanswered, and may have taken effect. */
  readonly isRepeat: boolean;
}

export const NOT_FOUND = 404;
export const PRECONDITION_FAILED = 412;

const TRIES = 5;
const FIRST_BACKOFF_MS = 100;
const SILENCE_MS = 30_000;
const MAX_SOCKETS = 32;
const PASSING =
  /^(InternalError|SlowDown|RequestTimeout|ConditionalRequestConflict|OperationAborted)$/;
const KEYS = "Check the lake's accessKeyId and secretAccessKey.";
const REMEDIES: Readonly<Record<string, string>> = {
  NoSuchBucket: 'Create the bucket.',
  InvalidAccessKeyId: KEYS,
  SignatureDoesNotMatch: KEYS,
  ExpiredToken: 'Start again with a new session token.',
  AccessDenied: 'Let this key list the bucket, and get, put and delete objects in the lake.',
  PermanentRedirect: 'Check lake.region.',
  AuthorizationHeaderMalformed: 'Check lake.region.',
  RequestTimeTooSkewed: "Set this machine's clock.",
  NotImplemented: 'The lake needs a store with conditional requests.',
};

export const encodeKey = (key: string): string =>
  encodeURIComponent(key)
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%2F', '/');

/** Signs and sends requests to one bucket. It talks to no other host, and follows no redirect. */
export class S3Client {
  readonly options: S3Options;
  readonly #url: URL;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(options: S3Options) {
    this.options = options;
    this.#url = new URL(`${options.bucketUrl}/`);
    this.#transport = this.#url.protocol === 'https:' ? https : http;
    this.#agent = new this.#transport.Agent({
      keepAlive: true,
      maxSockets: MAX_SOCKETS,
      secureContext: options.tls,
      rejectUnauthorized: true,
    });
  }

  /** A key as users write it. */
  place(key = ''): string {
    return `s3://${this.options.bucket}/${this.options.prefix}${key}`;
  }

  /** Tries again for a moment while the store is away or busy, then rejects with an OutageError. */
  async send(request: S3Request): Promise<S3Reply> {
    const store = `The store at ${this.#url.origin}`;
    for (let tries = 1; ; tries++) {
      let reason: string;
      try {
        const reply = { ...(await this.#sendOnce(request)), isRepeat: tries > 1 };
        const failure = this.#failureOf(request, reply);
        if (!failure) return reply;
        reason = failure;
        const { status } = reply;
        if (!PASSING.test(failure) && status !== 429 && (status < 500 || status === 501)) {
          const remedy =
            REMEDIES[status === 403 && !(failure in REMEDIES) ? 'AccessDenied' : failure];
          const action = `${request.method} ${this.place(request.key)}`;
          throw new LakeweirError(
            `${store} refused ${action}: ${failure}. ${remedy ?? "Check the lake's settings."}`,
          );
        }
      } catch (error) {
        const fault = error instanceof LakeweirError ? error : tlsFault(error, store, 'lake.tls');
        if (fault) throw fault;
        reason = messageOf(error);
      }
      if (tries === TRIES)
        throw new OutageError(`${store} is not serving ${this.place()}: ${reason}.`);
      await delay(FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random()));
    }
  }

  /** Only the code, since the rest of an error may quote the request's token. */
  #failureOf({ method, accepts = [] }: S3Request, { status, body }: S3Reply): string | undefined {
    const isSuccess = status < 300;
    // A copy, or the end of an upload, may fail after it has answered 200.
    if (isSuccess && (method === 'GET' || body.length === 0)) return undefined;
    const answer = XmlElement.parse(body);
    if (isSuccess && answer.name !== 'Error') return answer.name ? undefined : 'InternalError';
    const code = answer.text('Code') || `status ${status}`;
    return accepts.includes(status) && code !== 'NoSuchBucket' ? undefined : code;
  }

  async #sendOnce({
    method,
    key,
    query,
    headers,
    body,
  }: S3Request): Promise<Omit<S3Reply, 'isRepeat'>> {
    const { prefix, region, accessKeyId, secretAccessKey, sessionToken } = this.options;
    const search = Object.entries(query ?? {}).map(
      ([name, value]) => `${name}=${encodeURIComponent(value)}`,
    );
    const path = this.#url.pathname + (key === undefined ? '' : encodeKey(prefix + key));
    const signed = aws4.sign(
      {
        service: 's3',
        region,
        method,
        host: this.#url.host,
        path: search.length > 0 ? `${path}?${search.join('&')}` : path,
        headers: { ...(body && { 'Content-Type': 'application/octet-stream' }), ...headers },
        body,
      },
      {
        accessKeyId: accessKeyId.reveal(),
        secretAccessKey: secretAccessKey.reveal(),
        sessionToken: sessionToken?.reveal(),
      },
    );
    const sent = this.#transport.request(this.#url, {
      method,
      path: signed.path,
      headers: signed.headers,
      agent: this.#agent,
      timeout: SILENCE_MS,
    });
    sent.on('timeout', () => sent.destroy(new Error(`no answer in ${SILENCE_MS / 1000} seconds`)));
    // A store may answer and hang up before the body is written.
    sent.on('error', () => {});
    const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
    const bytes = Buffer.concat(await response.toArray());
    return { status: response.statusCode!, headers: response.headers, body: bytes };
  }
}

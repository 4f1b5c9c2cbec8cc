import { tlsContext } from '../client/tls-context.js';
import { LakeweirError } from '../diagnostics/errors.js';
import { Secret } from '../diagnostics/secret.js';
import type { S3Options } from '../lake/s3/s3-client.js';
import type { LakeSettings } from '../topology/lake-schema.js';

type Environment = Readonly<Record<string, string | undefined>>;
type Keys = Pick<S3Options, 'accessKeyId' | 'secretAccessKey' | 'sessionToken'>;

/** What stores other than Amazon's take when they have no region. */
const ANY_REGION = 'us-east-1';

/** All from the topology or all from the environment, since a token belongs to its key. */
function keysOf(lake: LakeSettings, environment: Environment): Keys {
  const variable = (name: string): Secret | undefined =>
    environment[name] ? new Secret(environment[name]) : undefined;
  const { accessKeyId, secretAccessKey, sessionToken } = lake.accessKeyId
    ? lake
    : {
        accessKeyId: variable('AWS_ACCESS_KEY_ID'),
        secretAccessKey: variable('AWS_SECRET_ACCESS_KEY'),
        sessionToken: variable('AWS_SESSION_TOKEN'),
      };
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  throw new LakeweirError(
    `The lake ${lake.url} needs a key. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the lake's accessKeyId and secretAccessKey.`,
  );
}

function bucketUrlOf(
  bucket: string,
  endpoint: string | undefined,
  region: string | undefined,
): string {
  if (endpoint) {
    if (/^https?:\/\/[^@?#]+$/.test(endpoint) && URL.canParse(endpoint))
      return `${endpoint.replace(/\/$/, '')}/${bucket}`;
    throw new LakeweirError(
      "The lake's endpoint is a URL without a login, like https://s3.example.com.",
    );
  }
  if (!region || !/^[a-z0-9-]+$/.test(region)) {
    throw new LakeweirError(
      'Set lake.region or AWS_REGION for Amazon S3, or lake.endpoint for another store.',
    );
  }
  const host = `s3.${region}.amazonaws.com`;
  // Amazon's certificate covers one label before the host.
  return bucket.includes('.') ? `https://${host}/${bucket}` : `https://${bucket}.${host}`;
}

/** Fills in what the topology leaves out from the usual environment variables, and from nowhere else. */
export function s3Options(lake: LakeSettings, environment: Environment): S3Options {
  const [bucket = '', ...folders] = lake.url.slice('s3://'.length).split('/').filter(Boolean);
  const endpoint = lake.endpoint || environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL;
  const region = lake.region || environment.AWS_REGION || environment.AWS_DEFAULT_REGION;
  return {
    ...keysOf(lake, environment),
    bucket,
    prefix: folders.map((folder) => `${folder}/`).join(''),
    bucketUrl: bucketUrlOf(bucket, endpoint, region),
    region: region || ANY_REGION,
    tls: lake.tls && tlsContext(lake.tls, 'lake.tls'),
  };
}

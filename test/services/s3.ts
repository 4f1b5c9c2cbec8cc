import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { cachedFolder } from './cache.js';
import { startLocalServer } from './local-server.js';
import { freePort, LOOPBACK } from './ports.js';
import { startInTemporaryFolder } from './temporary-folder.js';
import { runTool } from './tool.js';

const PACKAGE = 'minio-server>=2025';

export interface S3Server {
  /** As a topology's `lake` section takes them. */
  readonly settings: { endpoint: string; accessKeyId: string; secretAccessKey: string };
  stop(): Promise<void>;
}

/** MinIO's program: on the PATH, or else from conda-forge. */
export async function findMinio(): Promise<string> {
  if (await runTool('minio', ['--version']).catch(() => '')) return 'minio';
  const folder = await cachedFolder('minio', PACKAGE, async (draft) => {
    await runTool('micromamba', [
      'create',
      '-y',
      '-q',
      '-p',
      join(draft, 'env'),
      '-c',
      'conda-forge',
      PACKAGE,
    ]);
  });
  return join(folder, 'env', 'bin', 'minio');
}

/** A MinIO of its own, without buckets. It calls nobody. */
export async function startS3(minio: string): Promise<S3Server> {
  const address = `${LOOPBACK}:${await freePort()}`;
  const settings = {
    endpoint: `http://${address}`,
    accessKeyId: 'lakeweir',
    secretAccessKey: randomBytes(12).toString('hex'),
  };
  return startInTemporaryFolder('s3', async (folder) => {
    const args = [
      ...['MINIO_UPDATE=off', 'MINIO_BROWSER=off', 'MINIO_CALLHOME_ENABLE=off'],
      ...[
        `MINIO_ROOT_USER=${settings.accessKeyId}`,
        `MINIO_ROOT_PASSWORD=${settings.secretAccessKey}`,
      ],
      ...[
        minio,
        'server',
        '--address',
        address,
        '--certs-dir',
        join(folder, 'certs'),
        join(folder, 'data'),
      ],
    ];
    const server = await startLocalServer({ command: 'env', args, folder, ready: 'API: http' });
    return { settings, stop: () => server.end() };
  });
}

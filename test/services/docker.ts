import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const SOCKETS = ['/var/run/docker.sock', join(homedir(), '.docker/run/docker.sock')];

export interface ContainerOptions {
  readonly image: string;
  readonly environment: Record<string, string>;
  readonly port: { container: number; host: number };
  /** What the container prints, and how many times, before it accepts clients. */
  readonly ready: { text: string; times?: number };
}

/** Starts a container with testcontainers, or gives undefined where Docker doesn't run. */
export async function startContainer(
  options: ContainerOptions,
): Promise<{ stop(): Promise<void> } | undefined> {
  if (!process.env.DOCKER_HOST && !SOCKETS.some(existsSync)) return undefined;
  const { GenericContainer, getContainerRuntimeClient, Wait } = await import('testcontainers');
  const runtime = await getContainerRuntimeClient().catch(() => undefined);
  if (!runtime) return undefined;

  const container = await new GenericContainer(options.image)
    .withEnvironment(options.environment)
    .withExposedPorts(options.port)
    .withWaitStrategy(Wait.forLogMessage(options.ready.text, options.ready.times))
    .withStartupTimeout(120_000)
    .start();
  return {
    stop: async () => {
      await container.stop();
    },
  };
}

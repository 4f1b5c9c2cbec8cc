import { delimiter, join } from 'node:path';
import { mavenTarget } from '../../test/services/maven.js';

/** Builds a Maven project, and gives the arguments with which `java` runs its main class. */
export async function javaArgs(project: URL, mainClass: string): Promise<string[]> {
  const target = await mavenTarget(project);
  const classpath = [join(target, 'classes'), join(target, 'dependency', '*')].join(delimiter);
  return ['-Dorg.slf4j.simpleLogger.defaultLogLevel=error', '-cp', classpath, mainClass];
}

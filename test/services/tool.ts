import { type ExecFileOptions, execFile } from 'node:child_process';
import { promisify } from 'node:util';

const SHOWN_OUTPUT_CHARACTERS = 2000;

/** Runs a program to its end and gives its standard output. A failure quotes what it printed. */
export async function runTool(
  command: string,
  args: readonly string[],
  options: ExecFileOptions = {},
): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(command, args, {
      maxBuffer: 256 * 2 ** 20,
      ...options,
      encoding: 'utf8',
    });
    return stdout;
  } catch (cause) {
    const { code, stdout = '', stderr = '' } = cause as Record<string, string | undefined>;
    if (code === 'ENOENT') throw new Error(`${command} is not installed.`, { cause });
    const output = `${stdout}${stderr}`.trim().slice(-SHOWN_OUTPUT_CHARACTERS);
    throw new Error(`${command} failed (${code}):\n${output}`, { cause });
  }
}

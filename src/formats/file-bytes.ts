import { type FileHandle, open } from 'node:fs/promises';

export async function withFile<Result>(
  path: string,
  flags: 'r' | 'w',
  work: (file: FileHandle) => Promise<Result>,
): Promise<Result> {
  const file = await open(path, flags);
  return work(file).finally(() => file.close());
}

/** Some bytes of a file. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export async function bytesOf(file: FileHandle, { start, end }: Span): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(
    Buffer.allocUnsafe(end - start),
    0,
    end - start,
    start,
  );
  return buffer.subarray(0, bytesRead);
}

export const bytesAt = (path: string, start: number, length: number): Promise<Buffer> =>
  withFile(path, 'r', (file) => bytesOf(file, { start, end: start + length }));

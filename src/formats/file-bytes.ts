import { type FileHandle, open } from 'node:fs/promises';

export async function withFile<Result>(
  path: string,
  flags: 'r' | 'w',
  work: (file: FileHandle) => Promise<Result>,
): Promise<Result> {
  const file = await open(path, flags);
  return work(file).finally(() => file.close());
}

export const bytesAt = (path: string, start: number, length: number): Promise<Buffer> =>
  withFile(path, 'r', async (file) => {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, start);
    return buffer.subarray(0, bytesRead);
  });

import zstd from '@foxglove/wasm-zstd';

/** The library does not tell damage from a result over the limit, so the error names both. */
export async function zstdUnpacker(
  maxBytes: number,
  limit: string,
): Promise<(packed: Buffer) => Buffer> {
  await zstd.isLoaded;
  return (packed) => {
    try {
      return zstd.decompress(packed, maxBytes);
    } catch (cause) {
      throw new Error(`its zstd data is damaged, or holds more than ${limit}`, { cause });
    }
  };
}

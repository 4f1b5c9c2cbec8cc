import { Decompress } from 'fzstd';

/** `checkSize` hears each size that the result grows to, and throws to stop it there. */
export function unpackZstd(packed: Buffer, checkSize: (unpackedBytes: number) => void): Buffer {
  const pieces: Uint8Array[] = [];
  let size = 0;
  new Decompress((piece) => {
    size += piece.length;
    checkSize(size);
    pieces.push(piece);
  }).push(packed, true);
  return Buffer.concat(pieces);
}

/** Rounds up to one of four sizes for each power of two, so that freed memory fits later needs. From 4 on. */
export function steppedSize(size: number): number {
  const step = 1 << (29 - Math.clz32(size));
  return (size + step - 1) & -step;
}

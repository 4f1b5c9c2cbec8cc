import { cpSync, renameSync, rmSync } from 'node:fs';

/** Copies a folder, and returns what puts the copy in its place. */
export function backUp(folder: string): () => void {
  cpSync(folder, `${folder}-backup`, { recursive: true });
  return () => {
    rmSync(folder, { recursive: true });
    renameSync(`${folder}-backup`, folder);
  };
}

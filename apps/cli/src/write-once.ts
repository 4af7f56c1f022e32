import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { TomokitError } from '@tomokit/volume';

/** Writes a file, but never over a different one. `option` is the one that named it. */
export async function writeOnce(path: string, bytes: Uint8Array, option: string): Promise<void> {
  const { readBytes } = await import('@tomokit/volume-io/node/internal');
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const isSame = async () =>
    (await stat(path)).size === bytes.length && Buffer.compare(await readBytes(path), bytes) === 0;
  if (existsSync(path) && !(await isSame())) {
    throw new TomokitError('bad-argument', `this file exists: remove it, or choose another ${option}`, {
      file: path,
    });
  }
  await writeFileAtomically(path, bytes);
}

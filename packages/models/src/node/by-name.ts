import { fileURLToPath } from 'node:url';
import { type ModelFile, decodeModel } from '@tomokit/model-file';
import { TomokitError, aboutFile } from '@tomokit/volume';
import { readBytes } from '@tomokit/volume-io/node';
import { type StarterName, starters } from '../starters.js';

/** The file of a named model. */
export function modelPath(name: string): string {
  if (Object.hasOwn(starters, name)) return fileURLToPath(starters[name as StarterName].url);
  const names = Object.keys(starters).join(', ');
  throw new TomokitError('bad-argument', `no model is named "${name}": choose from ${names}`);
}

/** Reads a named model. */
export async function loadModel(name: string): Promise<ModelFile> {
  const path = modelPath(name);
  return aboutFile(path, async () => decodeModel(await readBytes(path)));
}

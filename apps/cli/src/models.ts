import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { ModelFile } from '@tomokit/model-file';
import { TomokitError, aboutFile } from '@tomokit/volume';
import type { TaskName } from './options.js';

export interface StoredModel extends ModelFile {
  readonly path: string;
  /** Of the file, as `sha256sum` gives it. */
  readonly sha256: string;
}

const commandOfTask = new Map([
  ['aneurysm', 'detect'],
  ['organs', 'segment'],
]);
const sha256Of = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

/** Reads a model file, which must be for `task` if that is given. */
export async function readModel(path: string, task?: TaskName): Promise<StoredModel> {
  const { decodeModel } = await import('@tomokit/model-file');
  const { readBytes } = await import('@tomokit/volume-io/node');
  const bytes = await readBytes(path);
  const model = await aboutFile(path, () => decodeModel(bytes));
  const found = model.metadata.task;
  if (task && found !== task) {
    const advice = commandOfTask.has(found) ? `: run it with \`tomokit ${commandOfTask.get(found)}\`` : '';
    throw new TomokitError('bad-argument', `this model's task is ${found}, not ${task}${advice}`, {
      file: path,
    });
  }
  return { ...model, path, sha256: sha256Of(bytes) };
}

/** Writes a model file, but never over a different one. */
export async function writeModel(path: string, model: ModelFile): Promise<StoredModel> {
  const { encodeModel } = await import('@tomokit/model-file');
  const { readBytes, writeFileAtomically } = await import('@tomokit/volume-io/node');
  const bytes = encodeModel(model);
  if (existsSync(path) && Buffer.compare(await readBytes(path), bytes) !== 0) {
    throw new TomokitError('bad-argument', 'this file exists: remove it, or choose another --out', {
      file: path,
    });
  }
  await writeFileAtomically(path, bytes);
  return { ...model, path, sha256: sha256Of(bytes) };
}

/** `name` as a key of `presets`, or an error that lists the keys. */
export function choosePreset<Name extends string>(presets: Record<Name, unknown>, name: string): Name {
  if (Object.hasOwn(presets, name)) return name as Name;
  const names = Object.keys(presets).join(', ');
  throw new TomokitError('bad-argument', `this task has no preset "${name}": choose from ${names}`);
}

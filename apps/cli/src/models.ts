import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import type { ModelFile } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import type { TaskName } from './options.js';
import { printNote } from './output.js';
import { writeOnce } from './write-once.js';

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

/** A bare word is a model's name, unless a file has it. A folder, such as an --out, does not count. */
async function locateModel(reference: string): Promise<string> {
  if (!/^[\w-]+$/.test(reference)) return reference;
  const { listModels, modelPath } = await import('@tomokit/models/node');
  if (!statSync(reference, { throwIfNoEntry: false })?.isFile()) return modelPath(reference);
  if (listModels().some(({ name }) => name === reference))
    printNote(`note: using the file ./${reference}, not the model of that name`);
  return reference;
}

/** Reads a model, given its file or name. It must be for `task` if that is given. */
export async function readModel(reference: string, task?: TaskName): Promise<StoredModel> {
  const path = await locateModel(reference);
  const { decodeModel } = await import('@tomokit/model-file');
  const { checkSafetensorsStart } = await import('@tomokit/model-file/internal');
  const { readWeightsFile } = await import('@tomokit/model-file/node/internal');
  const bytes = await readWeightsFile(path, checkSafetensorsStart);
  const model = await aboutFile(path, () => decodeModel(bytes));
  const found = model.metadata.task;
  if (task && found !== task) {
    const advice = commandOfTask.has(found) ? `: run it with \`tomokit ${commandOfTask.get(found)}\`` : '';
    throw new TomokitError('bad-argument', `this model's task is ${found}, not ${task}${advice}`, {
      file: reference,
    });
  }
  return { ...model, path, sha256: sha256Of(bytes) };
}

/** Writes a model file, but never over a different one. */
export async function writeModel(path: string, model: ModelFile): Promise<StoredModel> {
  const { encodeModel } = await import('@tomokit/model-file');
  const bytes = encodeModel(model);
  await writeOnce(path, bytes, '--out');
  return { ...model, path, sha256: sha256Of(bytes) };
}

/** `name` as a key of `presets`, or an error that lists the keys. */
export function choosePreset<Name extends string>(presets: Record<Name, unknown>, name: string): Name {
  if (Object.hasOwn(presets, name)) return name as Name;
  const names = Object.keys(presets).join(', ');
  throw new TomokitError('bad-argument', `this task has no preset "${name}": choose from ${names}`);
}

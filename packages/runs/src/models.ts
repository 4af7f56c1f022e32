import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { type ModelFile, decodeModel, encodeModel } from '@tomokit/model-file';
import { checkSafetensorsStart } from '@tomokit/model-file/internal';
import { readWeightsFile } from '@tomokit/model-file/node/internal';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { writeOnce } from './files.js';
import { type Listeners, note } from './listeners.js';
import { type TaskName, tasks } from './tasks/index.js';

export interface StoredModel extends ModelFile {
  readonly path: string;
  /** Of the file, as `sha256sum` gives it. */
  readonly sha256: string;
}

const sha256Of = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

/** A bare word is a model's name, unless a file has it. A folder, such as an --out, does not count. */
async function locateModel(reference: string, listeners: Listeners): Promise<string> {
  if (!/^[\w-]+$/.test(reference)) return reference;
  const { listModels, modelPath } = await import('@tomokit/models/node');
  if (!statSync(reference, { throwIfNoEntry: false })?.isFile()) return modelPath(reference);
  if (listModels().some(({ name }) => name === reference))
    note(listeners, 'file-for-name', `using the file ./${reference}, not the model of that name`);
  return reference;
}

/** Reads a model, given its file or name. It must be for `task` if that is given. */
export async function readModel(
  reference: string,
  task?: TaskName,
  listeners: Listeners = {},
): Promise<StoredModel> {
  const path = await locateModel(reference, listeners);
  const bytes = await readWeightsFile(path, checkSafetensorsStart);
  const model = await aboutFile(path, () => decodeModel(bytes));
  const found = model.metadata.task;
  const own = Object.values(tasks).find(({ modelTasks }) => modelTasks.includes(found));
  if (task && own !== tasks[task]) {
    const advice = own ? `: run it with \`tomokit ${own.command}\`` : '';
    throw new TomokitError('bad-argument', `this model's task is ${found}, not ${task}${advice}`, {
      file: reference,
    });
  }
  return { ...model, path, sha256: sha256Of(bytes) };
}

/** Writes a model file, by default never over a different one. */
export async function writeModel(
  path: string,
  model: ModelFile,
  write = (path: string, bytes: Uint8Array) => writeOnce(path, bytes, '--out'),
): Promise<StoredModel> {
  const bytes = encodeModel(model);
  await write(path, bytes);
  return { ...model, path, sha256: sha256Of(bytes) };
}

/** `name` as a key of `presets`, or an error that lists the keys. */
export function choosePreset<Name extends string>(presets: Record<Name, unknown>, name: string): Name {
  if (Object.hasOwn(presets, name)) return name as Name;
  const names = Object.keys(presets).join(', ');
  throw new TomokitError('bad-argument', `this task has no preset "${name}": choose from ${names}`);
}

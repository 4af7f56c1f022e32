import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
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

const mostWeightsBytes = 2 ** 29;

/** The bytes of a model or checkpoint. A file of another kind or of an absurd size is refused unread. */
export async function readWeightsFile(
  path: string,
  checkStart: (start: Uint8Array) => void,
): Promise<Uint8Array> {
  const { fileSystemError, readBytes } = await import('@tomokit/volume-io/node/internal');
  return aboutFile(path, async () => {
    try {
      const stats = await stat(path);
      if (!stats.isFile()) throw new TomokitError('bad-input', 'this is a folder or a device, not a file');
      const file = await open(path);
      const { buffer, bytesRead } = await file.read({ length: 16 }).finally(() => file.close());
      checkStart((buffer as Uint8Array).subarray(0, bytesRead));
      if (stats.size <= mostWeightsBytes) return await readBytes(path);
      throw new TomokitError('too-large', 'this is past the limit of 512 MiB for a model or checkpoint');
    } catch (error) {
      throw fileSystemError('read', path, error);
    }
  });
}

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

import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { type ModelFile, decodeModel, encodeModel } from '@tomokit/model-file';
import { checkSafetensorsStart } from '@tomokit/model-file/internal';
import { readWeightsFile } from '@tomokit/model-file/node/internal';
import type { NnunetChoices } from '@tomokit/nnunet';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { writeOnce } from './files.js';
import { type Listeners, note } from './listeners.js';
import { isNnunet } from './methods/index.js';
import type { ModelChoices } from './methods/method.js';
import { type TaskName, taskWords } from './tasks/names.js';

export interface StoredModel extends ModelFile {
  readonly path: string;
  /** The file's SHA-256. For an nnU-Net folder, or with choices, a hash of all that decides the results. */
  readonly sha256: string;
}

const sha256Of = (bytes: Uint8Array | string) => createHash('sha256').update(bytes).digest('hex');

/** A bare word is a model's name, unless a file has that name. A folder, such as an --out, hides no model. */
async function locateModel(
  reference: string,
  listeners: Listeners,
): Promise<{ path: string; isNnunet: boolean }> {
  const stats = await stat(reference).catch(() => undefined);
  if (
    stats?.isFile() &&
    /(^|[\\/])(checkpoint_(final|best|latest)\.pth|(plans|dataset)\.json)$/.test(reference)
  )
    throw new TomokitError('bad-argument', 'of an nnU-Net, give the folder that holds plans.json', {
      file: reference,
    });
  const own = { path: reference, isNnunet: !!stats?.isDirectory() || /\.zip$/i.test(reference) };
  if (!/^[\w-]+$/.test(reference)) return own;
  const { listModels, modelPath } = await import('@tomokit/models/node');
  const named = listModels().find(({ name }) => name === reference);
  if (named && stats?.isFile())
    note(listeners, 'file-for-name', `using the file ./${reference}, not the model of that name`);
  if (stats && (stats.isFile() || !named)) return own;
  const { isTotalSegmentatorName } = await import('@tomokit/nnunet/published');
  return isTotalSegmentatorName(reference)
    ? { path: named!.path, isNnunet: true }
    : { path: modelPath(reference), isNnunet: false };
}

/** The choices that differ from the defaults. */
function choicesOf(options: ModelChoices): ModelChoices {
  const { folds, mirror, axes, structures, postprocessing, configuration, checkpoint } = options;
  const all = {
    folds,
    mirror: mirror === false ? false : undefined,
    axes,
    structures,
    postprocessing,
    configuration,
    checkpoint,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

async function readChoices({ postprocessing, ...rest }: ModelChoices) {
  if (typeof postprocessing !== 'string') return { ...rest, postprocessing };
  return { ...rest, postprocessing: await readWeightsFile(postprocessing, () => {}) };
}

/** Opens an nnU-Net. The weights stay on disk; the metadata holds their checksums, so only that is hashed. */
async function openNnunet(reference: string, path: string, choices: ModelChoices): Promise<StoredModel> {
  const { loadModel } = await import('@tomokit/models/node');
  const model = await loadModel(reference, await readChoices(choices));
  return { ...model, path, sha256: sha256Of(JSON.stringify(model.metadata)) };
}

async function openFile(path: string, choices: ModelChoices): Promise<StoredModel> {
  const bytes = await readWeightsFile(path, checkSafetensorsStart);
  const model = { ...(await aboutFile(path, () => decodeModel(bytes))), path, sha256: sha256Of(bytes) };
  const suits = isNnunet(model.metadata) ? /^(?!configuration|checkpoint)/ : /^structures$/;
  const [unsuited] = Object.entries(choices)
    .filter(([key, value]) => !suits.test(key) || value === true)
    .map(([key]) => key);
  if (unsuited) {
    const message = `--${unsuited === 'mirror' ? 'no-mirror' : unsuited} is for an nnU-Net's ${isNnunet(model.metadata) ? 'folder' : 'model'}, and this is none`;
    throw new TomokitError('bad-argument', message, { file: path });
  }
  if (!isNnunet(model.metadata) || Object.keys(choices).length === 0) return model;
  const { configureNnunet } = await import('@tomokit/nnunet');
  const chosen = configureNnunet(model, (await readChoices(choices)) as NnunetChoices);
  return { ...chosen, sha256: sha256Of(model.sha256 + JSON.stringify(chosen.metadata)) };
}

/** Reads a model, given its file, folder, zip or name. It must be for `task` if that is given. */
export async function readModel(
  reference: string,
  task?: TaskName,
  listeners: Listeners = {},
  options: ModelChoices = {},
): Promise<StoredModel> {
  const { path, isNnunet: isFolder } = await locateModel(reference, listeners);
  const choices = choicesOf(options);
  const model = await (isFolder ? openNnunet(reference, path, choices) : openFile(path, choices));
  const { task: found, labels } = model.metadata;
  const own = Object.values(taskWords).find(({ modelTasks }) => modelTasks.includes(found));
  if (!task || own?.command === taskWords[task].command || (isNnunet(model.metadata) && labels.length === 2))
    return model;
  const problem = isNnunet(model.metadata)
    ? `this model has ${labels.length - 1} labels, and detection needs just one`
    : `this model's task is ${found}, not ${task}`;
  const advice = own ? `: run it with \`tomokit ${own.command}\`` : '';
  throw new TomokitError('bad-argument', problem + advice, { file: reference });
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

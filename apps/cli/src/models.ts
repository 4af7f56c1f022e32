import { type StoredModel, load } from '@tomokit/runs/node/internal';
import type { ModelFile } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import type { TaskName } from './options.js';
import { printing } from './output.js';

export type { StoredModel };

export const readModel = async (reference: string, task?: TaskName): Promise<StoredModel> =>
  (await load.models()).readModel(reference, task, printing);

export const writeModel = async (path: string, model: ModelFile): Promise<StoredModel> =>
  (await load.models()).writeModel(path, model);

/** `name` as a key of `presets`, or an error that lists the keys. */
export function choosePreset<Name extends string>(presets: Record<Name, unknown>, name: string): Name {
  if (Object.hasOwn(presets, name)) return name as Name;
  const names = Object.keys(presets).join(', ');
  throw new TomokitError('bad-argument', `this task has no preset "${name}": choose from ${names}`);
}

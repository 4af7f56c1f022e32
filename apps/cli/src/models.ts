import type { ModelFile } from '@tomokit/model-file';
import { type StoredModel, load } from '@tomokit/runs/node/internal';
import { printing } from './output.js';

export const readModel = async (reference: string, choices: object = {}): Promise<StoredModel> =>
  (await load.models()).readModel(reference, undefined, printing, choices);

export const writeModel = async (path: string, model: ModelFile): Promise<StoredModel> =>
  (await load.models()).writeModel(path, model);

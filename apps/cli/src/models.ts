import type { ModelFile } from '@tomokit/model-file';
import type { TaskName } from '@tomokit/runs/node';
import { type StoredModel, load } from '@tomokit/runs/node/internal';
import { printing } from './output.js';

export const readModel = async (reference: string, task?: TaskName): Promise<StoredModel> =>
  (await load.models()).readModel(reference, task, printing);

export const writeModel = async (path: string, model: ModelFile): Promise<StoredModel> =>
  (await load.models()).writeModel(path, model);

import { signal } from '@preact/signals';
import { type ModelFile, decodeModel } from '@tomokit/model-file';
import { starters } from '@tomokit/models';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { request } from '../cases/connection.js';

export interface ModelChoice {
  readonly name: string;
  readonly bytes: () => Promise<ArrayBuffer>;
}

export const models = signal<readonly ModelChoice[]>(
  Object.entries(starters).map(([name, { url }]) => ({
    name,
    bytes: async () => (await request(url.href)).arrayBuffer(),
  })),
);

/** There is no default: a user names the model whose results they rely on. `file` comes once it is read. */
export const model = signal<{ readonly choice: ModelChoice; readonly file?: ModelFile }>();

async function read({ bytes }: ModelChoice): Promise<ModelFile> {
  const file = decodeModel(new Uint8Array(await bytes()));
  if (['aneurysm', 'organs', 'segmentation'].includes(file.metadata.task)) return file;
  throw new TomokitError('unsupported', 'this model is for neither aneurysms nor organs');
}

export async function chooseModel(choice: ModelChoice): Promise<void> {
  model.value = { choice };
  let file: ModelFile | undefined;
  try {
    file = await aboutFile(choice.name, () => read(choice));
  } finally {
    if (model.value?.choice === choice) model.value = file && { choice, file };
  }
}

export async function addModel(file: File): Promise<void> {
  const choice = { name: file.name, bytes: () => file.arrayBuffer() };
  await chooseModel(choice);
  models.value = [...models.value.filter(({ name }) => name !== file.name), choice];
}

import { signal } from '@preact/signals';
import { type ModelFile, type ModelMetadata, decodeModel } from '@tomokit/model-file';
import { starters } from '@tomokit/models';
import type { NnunetChoices } from '@tomokit/nnunet';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { fetched, request } from '../cases/connection.js';

export interface ModelChoice {
  readonly name: string;
  readonly read: () => Promise<ModelFile>;
  /** An nnU-Net's files. Its weights are read from them only when it runs. */
  readonly files?: File[];
}

async function decode(bytes: Promise<ArrayBuffer>): Promise<ModelFile> {
  const file = decodeModel(new Uint8Array(await bytes));
  if (['aneurysm', 'organs', 'segmentation'].includes(file.metadata.task)) return file;
  throw new TomokitError('unsupported', 'this model is for neither aneurysms nor organs');
}

export const models = signal<readonly ModelChoice[]>(
  Object.entries(starters).map(([name, { url }]) => ({
    name,
    read: async () => decode((await request(url.href)).arrayBuffer()),
  })),
);

/** There is no default: a user names the model whose results they rely on. `file` comes once it is read. */
export const model = signal<{ readonly choice: ModelChoice; readonly file?: ModelFile }>();

/** How the chosen nnU-Net is run. */
export const [trainingAxes, isQuick, isDetecting] = [signal(''), signal(false), signal(false)];

type Stage = { readonly axes: string | null; readonly folds: string[]; readonly mirrorAxes: number[] };

/** An nnU-Net's stages. Empty for any other model. */
export const stagesOf = ({ preprocessing }: ModelMetadata): Stage[] =>
  (preprocessing as { stages?: Stage[] }).stages ?? [];

export const canDetect = (metadata: ModelMetadata): boolean =>
  stagesOf(metadata).length > 0 && metadata.labels.length === 2;

export const detects = (metadata: ModelMetadata): boolean =>
  metadata.task === 'aneurysm' || isDetecting.value;

export const choicesFor = (metadata: ModelMetadata): NnunetChoices => ({
  axes: trainingAxes.value || undefined,
  ...(isQuick.value && { mirror: false, folds: stagesOf(metadata).at(-1)?.folds.slice(0, 1) }),
});

export async function chooseModel(choice: ModelChoice): Promise<void> {
  model.value = { choice };
  [trainingAxes.value, isQuick.value, isDetecting.value] = ['', false, false];
  let file: ModelFile | undefined;
  try {
    file = await aboutFile(choice.name, choice.read);
  } finally {
    if (model.value?.choice === choice) {
      model.value = file && { choice, file };
      isDetecting.value = !!file && canDetect(file.metadata) && /aneurysm/i.test(file.metadata.labels[1]);
    }
  }
}

/** Adds models to the menu. A single one is selected at once; among several, the user chooses. */
async function addChoices(choices: readonly ModelChoice[]): Promise<void> {
  if (choices.length === 1) await chooseModel(choices[0]);
  else model.value = undefined;
  models.value = [
    ...models.value.filter(({ name }) => !choices.some((one) => one.name === name)),
    ...choices,
  ];
}

/** The files that are zips, or lie in a folder with a plans.json. */
export function nnunetFiles(files: readonly File[]): File[] {
  const folders = files.flatMap(({ name }) => /^(.*\/)plans\.json$/.exec(name)?.[1] ?? []);
  return files.filter(
    ({ name }) => /^[^/]*\.zip$/i.test(name) || folders.some((one) => name.startsWith(one)),
  );
}

export async function addNnunets(files: File[]): Promise<void> {
  const found = await (await fetched(import('@tomokit/nnunet'))).findModels(files);
  if (found.length === 0)
    throw new Error(`${files[0].name} holds no nnU-Net model. If it holds scans, unpack it first.`);
  return addChoices(
    found.map(({ name, open }) => ({
      name,
      files,
      read: async () => ({ metadata: (await open()).metadata, weights: {} }),
    })),
  );
}

export function addModel(file: File): Promise<void> {
  if (/\.zip$/i.test(file.name)) return addNnunets([file]);
  return addChoices([{ name: file.name, read: () => decode(file.arrayBuffer()) }]);
}

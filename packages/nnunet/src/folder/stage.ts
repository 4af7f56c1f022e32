// One configuration's folder, with its checkpoints opened but their tensors unread.
import { type LazyTensor, type StoredTensor, type Weights, openPytorchCheckpoint } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { type Description, describeNnUNet, weightsFromPytorch } from '@tomokit/networks';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { z } from 'zod';
import type { Stage } from '../settings.js';
import { type Dataset, parseDataset } from './dataset.js';
import { type Files, findFolds, readSmallFile } from './files.js';
import { type Plan, parsePlans } from './plans.js';

export interface OpenStage extends Omit<Plan, 'stage'> {
  readonly stage: Stage;
  readonly dataset: Dataset;
  /** The checksum of each fold's weights. */
  readonly checksums: Record<string, number>;
  readFold(fold: string): Promise<Weights>;
}

const headerSchema = z.object({
  configuration: z.string(),
  trainer_name: z.string().max(200),
  inference_allowed_mirroring_axes: z.array(z.literal([0, 1, 2])).nullish(),
});

async function within<Result>(path: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    if (!isTomokitError(cause) || cause.file) throw cause;
    throw new TomokitError(cause.code, `${path}: ${cause.message}`, { cause });
  }
}

async function openFold(files: Files, path: string) {
  const checkpoint = await openPytorchCheckpoint(files.get(path)!, { omit: ['logging'] });
  const { network_weights, init_args, ...rest } = Object(checkpoint.content) as Record<
    string,
    object | undefined
  >;
  if (!network_weights)
    throw new TomokitError('bad-input', "it has no network_weights, as nnU-Net's checkpoints do");
  const { configuration } = Object(init_args) as Record<string, unknown>;
  const { trainer_name, inference_allowed_mirroring_axes } = rest;
  const header = { configuration, trainer_name, inference_allowed_mirroring_axes };
  // Training on several GPUs, and torch.compile, each wrap the network.
  const tensors = Object.entries(network_weights).map(
    ([name, tensor]) => [name.replace(/^(module\.|_orig_mod\.)+/, ''), tensor as LazyTensor] as const,
  );
  const { read, checksum } = checkpoint;
  return { ...parseSettings(headerSchema, header, 'it'), tensors: new Map(tensors), read, checksum };
}

/** Picks the tensors that the network uses. An unexpected one means a checkpoint of another network. */
function chooseTensors(
  tensors: Map<string, LazyTensor>,
  { weights, unusedKeys }: Description,
  misfit: (problem: string) => Error,
) {
  const names = new Set(weights.map(({ name }) => name));
  const extra = [...tensors.keys()].find((name) => !names.has(name) && !unusedKeys!.test(name));
  if (extra) throw misfit(`that has no place for "${extra.slice(0, 200)}"`);
  return weights.map(({ name, torchShape }) => {
    const tensor = tensors.get(name);
    const shape = tensor?.shape?.length === 4 ? tensor.shape.toSpliced(2, 0, 1) : tensor?.shape;
    if (tensor && shape?.join() === torchShape.join()) return [name, tensor] as const;
    throw misfit(`"${name}" ${tensor ? 'has another shape' : 'is missing'}`);
  });
}

const toFloat32 = ({ shape, data }: StoredTensor) => ({
  shape,
  data: data instanceof Float32Array ? data : new Float32Array(data),
});

function checkPatch({ stage: { patchVoxels } }: Plan, { multiple }: Description): void {
  if (patchVoxels.every((side, axis) => side % multiple[axis] === 0)) return;
  throw new TomokitError(
    'bad-input',
    `in plans.json, the patch of ${patchVoxels.join('×')} is no multiple of the strides, ${multiple.join('×')}`,
  );
}

interface StageOptions {
  readonly checkpoint?: string;
  /** Chooses from the folds that are there. */
  readonly folds: (available: string[]) => string[];
}

/** The default folds. As in nnU-Net, `fold_all` is not ensembled with the numbered ones. */
export const usualFolds = (available: string[]): string[] =>
  available.length > 1 ? available.filter((fold) => fold !== 'all') : available;

export async function openStage(files: Files, folder: string, options: StageOptions): Promise<OpenStage> {
  const { checkpoint = 'checkpoint_final.pth' } = options;
  const textOf = async (name: string) => new TextDecoder().decode(await readSmallFile(files, folder + name));
  const [plans, dataset] = [await textOf('plans.json'), parseDataset(await textOf('dataset.json'))];
  const folds = options.folds(findFolds(files, folder, checkpoint));
  const pathOf = (fold: string) => `${folder}fold_${fold}/${checkpoint}`;
  const opened = await Promise.all(
    folds.map((fold) => within(pathOf(fold), () => openFold(files, pathOf(fold)))),
  );
  const [{ configuration, trainer_name: trainer, inference_allowed_mirroring_axes: mirrored }] = opened;
  const plan = parsePlans(plans, configuration, dataset);
  // This trainer of nnU-Net's changes the norm without telling the plans.
  const network = trainer === 'nnUNetTrainerBN' ? { ...plan.network, norm: 'batch' as const } : plan.network;
  const description = describeNnUNet(network);
  checkPatch(plan, description);
  const misfit = (problem: string) =>
    new TomokitError(
      'unsupported',
      `it does not hold the ${network.kind} with ${network.norm === 'batch' ? 'BatchNorm' : 'InstanceNorm'} of plans.json, as ${problem}. Its trainer, ${trainer}, may have built another network`,
    );
  const checksums: Record<string, number> = {};
  const readers = new Map<string, () => Promise<Weights>>();
  for (const [index, fold] of folds.entries()) {
    const { tensors, read, checksum } = opened[index];
    const used = await within(pathOf(fold), () => chooseTensors(tensors, description, misfit));
    const lazy = used.map(([, tensor]) => tensor);
    checksums[fold] = await within(pathOf(fold), () => checksum(lazy));
    readers.set(fold, async () => {
      const values = await read(lazy);
      return weightsFromPytorch(
        description,
        Object.fromEntries(used.map(([name], i) => [name, toFloat32(values[i])])),
      );
    });
  }
  const mirrorAxes = [...new Set(mirrored)].map((axis) => axis + 3 - plan.dimensions) as Stage['mirrorAxes'];
  return {
    ...plan,
    stage: { name: configuration, trainer, folds, ...plan.stage, mirrorAxes },
    ...{ network, dataset, checksums },
    readFold: (fold) => within(pathOf(fold), readers.get(fold)!),
  };
}

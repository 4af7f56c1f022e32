// Rough estimates of a job's work, from which `useBackend('auto', { work })` chooses a backend.
import type { ModelFile } from '@tomokit/model-file';
import { checkModel } from '@tomokit/model-file/internal';
import { networkCost } from '@tomokit/networks';
import { type Grid, spacingMm, voxelCount } from '@tomokit/volume';
import { type Pass, passesOf, product } from './work/passes.js';
import { runTrial, shapesOf } from './work/trial.js';

/** The `work` of `useBackend`. */
export interface ModelWork {
  readonly multiplyAdds: number;
  readonly passes: number;
  /** Runs each of the model's networks on the active backend, on a small patch of seeded noise. */
  trial(): Promise<Float32Array[]>;
}

/** What a training config says of a step's size. */
export interface StepSize {
  readonly sampling?: { readonly patchVoxels: number };
  readonly processing?: { readonly pooled?: boolean };
  readonly training: object;
}

const costOf = ({ description, patchVoxels, points }: Pass): number =>
  networkCost(description, shapesOf(description, patchVoxels, points)).multiplyAdds;

function trialOf(passes: readonly Pass[], learns: boolean): ModelWork['trial'] {
  return async () => {
    const results = [];
    for (const pass of passes) results.push(...(await runTrial(pass, learns)));
    return results;
  };
}

/** The work of running a model on a number of scans like this one. */
export async function predictionWork(model: ModelFile, scan: Grid, scans = 1): Promise<ModelWork> {
  checkModel(model);
  const passes = await passesOf(model);
  const sidesMm = spacingMm(scan.affine);
  const scanMm3 = voxelCount(scan) * product(sidesMm);
  const counts = passes.map((pass) => scans * pass.countFor(scanMm3, Math.max(...sidesMm)));
  return {
    multiplyAdds: passes.reduce((sum, pass, i) => sum + counts[i] * costOf(pass), 0),
    passes: counts.reduce((sum, count) => sum + count, 0),
    trial: trialOf(passes, false),
  };
}

/** The work of training a model for some steps, with a config such as one of the presets. */
export async function trainingWork(model: ModelFile, config: StepSize, steps: number): Promise<ModelWork> {
  checkModel(model);
  const [pass] = await passesOf(model);
  const { batchSize = 1 } = config.training as { batchSize?: number };
  const side = config.sampling && config.sampling.patchVoxels >> Number(config.processing?.pooled ?? false);
  const [x, y, z] = side ? [side, side, side] : pass.patchVoxels;
  const bySlice = pass.description.architecture?.kind === 'unet-2d';
  // Backpropagation costs twice the forward pass. With the update, a step launches about 4 passes' kernels.
  return {
    multiplyAdds: 3 * steps * batchSize * costOf({ ...pass, patchVoxels: [x, y, bySlice ? 1 : z] }),
    passes: 4 * steps,
    trial: trialOf([pass], true),
  };
}

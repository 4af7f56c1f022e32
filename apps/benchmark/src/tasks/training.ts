// Steps are timed in the real pipelines. Their random draws are their own, so what is compared with the peer is
// the loss over a few steps on one small fixed batch.
import { dirname } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { type AneurysmRecipe, trainAneurysmModel } from '@tomokit/aneurysm-detection';
import { createVariables } from '@tomokit/ops3d';
import { type OrganPreset, trainOrganModel } from '@tomokit/organ-segmentation';
import { Sconet, parseSconetConfig } from '@tomokit/sconet';
import {
  type ArrayCache,
  binaryCrossEntropy,
  constantRate,
  createAdamW,
  diceCrossEntropy,
  diceLoss,
  train,
} from '@tomokit/training';
import { openDiskCache } from '@tomokit/training/node';
import { UNet3d } from '@tomokit/unet3d';
import { type Progress, type Volume, applyAffine, perAxis, volumeOn } from '@tomokit/volume';
import { readLabelMap } from '@tomokit/volume-io/node';
import type { Job, Result } from '../job.js';
import type { TileJob } from './networks.js';
import { type Task, readImplicitUNet, readModel, readNetwork, readTensors, readUpright } from './task.js';

interface Hooks {
  readonly steps: number;
  readonly cache: ArrayCache;
  readonly onStep: () => Promise<void>;
  readonly onProgress: (progress: Progress) => void;
}

/** Lets a training run go on by one step a call. Preparing the cases is not timed. */
function stepByStep({ scratch }: Job, startTraining: (hooks: Hooks) => Promise<unknown>): Task['run'] {
  let resume: (() => void) | undefined;
  let stepped: () => void;
  let training: Promise<unknown> | undefined;
  return async (restartClock) => {
    const step = new Promise<void>((resolve) => (stepped = resolve));
    resume?.();
    training ??= startTraining({
      steps: 10_000,
      cache: openDiskCache(dirname(scratch)),
      onStep: () => new Promise((resolve) => ((resume = resolve), stepped())),
      onProgress: ({ stage, done }) => stage === 'training' && done === 0 && restartClock(),
    });
    await Promise.race([step, training]);
  };
}

async function threeLosses(variables: tf.Variable[], rate: number, loss: () => tf.Tensor): Promise<Result> {
  const losses: number[] = [];
  const optimiser = createAdamW(variables, { weightDecay: 0 });
  await train({
    variables,
    optimiser,
    steps: 3,
    rate: constantRate(rate),
    prepare: () => undefined,
    loss,
    onStep: (report) => void losses.push(report.loss),
  });
  optimiser.dispose();
  return [losses];
}

/** Copies of one case that differ in a voxel, so that no cache can take them for the same. */
function cohortOf<Rest>(count = 1, scan: Volume, rest: Rest) {
  return Array.from({ length: count }, (_, i) => ({
    name: `case-${i}`,
    load: () => Promise.resolve({ ...rest, scan: volumeOn(scan, scan.data.slice().fill(i, 0, 1)) }),
  }));
}

type UNetJob = Omit<TileJob, 'marginVoxels'> & { recipe: AneurysmRecipe };

async function fixedBatch(job: UNetJob): Promise<{ unet: UNet3d; loss: () => tf.Tensor }> {
  const unet = new UNet3d(job.network, await readTensors(job.weights));
  const { x, y } = createVariables(await readTensors(job.noise));
  const target = tf.cast(tf.greater(y, 0.8), 'float32');
  function loss(): tf.Tensor {
    const logits = unet.forward(x);
    return tf.add(binaryCrossEntropy(logits, target), diceLoss(logits, target));
  }
  return { unet, loss };
}

export async function unetStep(job: Job & UNetJob & { scan: string; cases?: number }): Promise<Task> {
  const scan = await readUpright(job.scan);
  const middle = perAxis((axis) => scan.size[axis] / 2);
  const aneurysms = [{ centre: applyAffine(scan.affine, middle), radiusMm: 3 }];
  const cases = cohortOf(job.cases, scan, { aneurysms });
  return {
    run: stepByStep(job, (hooks) => trainAneurysmModel(cases, { preset: job.recipe, ...hooks })),
    async check() {
      const { unet, loss } = await fixedBatch(job);
      return threeLosses(unet.trainable, job.recipe.training.rate, loss).finally(() => unet.dispose());
    },
  };
}

/** The network, its loss and the optimiser, without sampling. */
function withoutSampling(job: Job, variables: tf.Variable[], rate: number, loss: () => tf.Tensor): Task {
  const optimiser = createAdamW(variables, { weightDecay: 0 });
  const prepare = () => undefined;
  return {
    run: stepByStep(job, (hooks) =>
      train({ ...hooks, variables, optimiser, rate: constantRate(rate), prepare, loss }),
    ),
    check: () => threeLosses(variables, rate, loss),
  };
}

export async function fixedStep(job: Job & UNetJob): Promise<Task> {
  const { unet, loss } = await fixedBatch(job);
  return withoutSampling(job, unet.trainable, job.recipe.training.rate, loss);
}

export async function implicitStep(
  job: Job & { model: string; noise: string; rate: number; reach: number },
): Promise<Task> {
  const network = await readImplicitUNet(job.model);
  const { queries, ...grids } = await readTensors(job.noise);
  const { cells, image } = createVariables(grids) as Record<string, tf.Tensor4D>;
  const indices = queries.data.map((value) => job.reach * (value + 1));
  const labels = Int32Array.from({ length: queries.shape[0] }, (_, n) => Number(queries.data[3 * n] > 0));
  return withoutSampling(job, Object.values(network.variables), job.rate, () =>
    diceCrossEntropy(network.decode(network.encode(cells), image, indices), labels),
  );
}

export async function networkStep(job: Job & { model: string; noise: string; rate: number }): Promise<Task> {
  const [network, noise] = [await readNetwork(job.model), await readTensors(job.noise)];
  const { x } = createVariables(noise);
  const labels = Int32Array.from(noise.x.data, (value) => Number(value > 0));
  return withoutSampling(job, network.trainable, job.rate, () =>
    diceCrossEntropy(network.forward(x), labels),
  );
}

export async function sconetStep(
  job: Job & {
    recipe: OrganPreset;
    model: string;
    cloud: string;
    scan: string;
    labels: string;
    cases?: number;
  },
): Promise<Task> {
  const cases = cohortOf(job.cases, await readUpright(job.scan), { labels: await readLabelMap(job.labels) });
  return {
    run: stepByStep(job, (hooks) => trainOrganModel(cases, { preset: job.recipe, ...hooks })),
    async check() {
      const { metadata, weights } = await readModel(job.model);
      const network = new Sconet(parseSconetConfig({ ...metadata.architecture, gridSize: 16 }), weights);
      const { positions, descriptors } = await readTensors(job.cloud);
      const points = positions.data.slice(0, 3 * 5000);
      const cloud = {
        positions: points,
        descriptors: descriptors.data.slice(0, descriptors.shape[1] * 5000),
      };
      const labels = Int32Array.from({ length: 5000 }, (_, n) => Number(points[3 * n] > 0));
      return threeLosses(Object.values(network.variables), 1e-3, () =>
        diceCrossEntropy(network.decode(network.encode(cloud), points), labels),
      ).finally(() => network.dispose());
    },
  };
}

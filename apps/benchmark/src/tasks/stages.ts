import * as tf from '@tensorflow/tfjs-core';
import { measureStructures } from '@tomokit/measurements';
import { cohenKappa, countConfusion } from '@tomokit/metrics-kappa';
import { hausdorffMm, surfaceDice } from '@tomokit/metrics-surface';
import { resampleAffine, volumeToTensor } from '@tomokit/ops3d';
import { selectCentres } from '@tomokit/patch-sampler';
import { cannyEdges } from '@tomokit/pointcloud-features';
import { stripSkull } from '@tomokit/skullstrip';
import { type Warp, warpPatch } from '@tomokit/spline-deform';
import { resampleVolume } from '@tomokit/transforms';
import {
  type LabelMap,
  applyAffine,
  connectedComponents,
  createRandom,
  invertAffine,
  multiplyAffines,
  perAxis,
  withSpacing,
} from '@tomokit/volume';
import { readLabelMap, readVolume, writeVolume } from '@tomokit/volume-io/node';
import { type Task, readUpright, take } from './task.js';

export interface ScanJob {
  readonly scan: string;
}

export async function skullStrip(job: ScanJob): Promise<Task> {
  const scan = await readUpright(job.scan);
  return { run: async () => [(await stripSkull(scan, { preset: 'paper', assumeSkull: true })).mask.data] };
}

/** The centres in parenchyma are random, so only those on vessels are compared. */
export async function centres(job: ScanJob): Promise<Task> {
  const scan = await readUpright(job.scan);
  return { run: () => [selectCentres(scan, createRandom(1)).vessel.flat()] };
}

export async function patch(job: ScanJob & { warp: Warp }): Promise<Task> {
  const scan = await readUpright(job.scan);
  const middle = perAxis((axis) => scan.size[axis] / 2);
  const place = { centre: applyAffine(scan.affine, middle), sideVoxels: 48, voxelMm: 0.4 };
  return { run: () => take(warpPatch(scan, place, job.warp)) };
}

export async function resample(job: ScanJob & { voxelMm: number }): Promise<Task> {
  const scan = await readUpright(job.scan);
  const grid = withSpacing(scan, [job.voxelMm, job.voxelMm, job.voxelMm]);
  const affine = multiplyAffines(invertAffine(scan.affine), grid.affine);
  const options = { affine, size: grid.size, outside: 'clamp' } as const;
  return { run: () => take(tf.tidy(() => resampleAffine(volumeToTensor(scan), options))) };
}

export async function spline(job: ScanJob & { voxelMm: number }): Promise<Task> {
  const scan = await readUpright(job.scan);
  return { run: async () => [(await resampleVolume(scan, { spacingMm: job.voxelMm, order: 3 })).data] };
}

export async function canny(job: ScanJob): Promise<Task> {
  const scan = await readVolume(job.scan);
  return { run: async () => [(await cannyEdges(scan)).data] };
}

export async function components(job: ScanJob): Promise<Task> {
  const mask = await readLabelMap(job.scan);
  return { run: () => [connectedComponents(mask).ids.data] };
}

export async function structures(job: ScanJob & { labels: string }): Promise<Task> {
  const [scan, labels] = [await readVolume(job.scan), await readLabelMap(job.labels)];
  function run(): number[][] {
    const found = measureStructures(scan, labels);
    return [
      found.map(({ intensity }) => intensity.mean),
      found.map(({ intensity }) => intensity.sd),
      found.map(({ maxDiameter }) => maxDiameter.lengthMm),
    ];
  }
  return { run };
}

function scoring(score: (reference: LabelMap, prediction: LabelMap) => number) {
  return async (job: { reference: string; prediction: string }): Promise<Task> => {
    const [reference, prediction] = [await readLabelMap(job.reference), await readLabelMap(job.prediction)];
    return { run: () => [[score(reference, prediction)]] };
  };
}

export const hausdorff = scoring((a, b) => hausdorffMm(a, b, { label: 1 }));
export const surface = scoring((a, b) => surfaceDice(a, b, { label: 1, toleranceMm: 2 }));
export const kappa = scoring((a, b) => cohenKappa(countConfusion(a, b)));

export const read = ({ scan }: ScanJob): Task => ({ run: async () => [(await readVolume(scan)).data] });

export async function write(job: ScanJob & { scratch: string }): Promise<Task> {
  const [scan, path] = [await readVolume(job.scan), `${job.scratch}.nii.gz`];
  const run = () => writeVolume(path, scan);
  return { run, check: () => run().then(async () => [(await readVolume(path)).data]) };
}

// What the implicit U-Net sees of a scan, in training and prediction alike.
import * as tf from '@tensorflow/tfjs-core';
import { cellChannels } from '@tomokit/networks';
import {
  type TaskOptions,
  type Vec3,
  type Volume,
  applyAffine,
  cropVolume,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  spacingMm,
  volumeOn,
  voxelCount,
  withSpacing,
} from '@tomokit/volume';
import { codeScan, topCode } from '../patches.js';
import { uprightGrid } from '../upright.js';
import type { ImplicitPreprocessing } from './settings.js';

/**
 * A code is an intensity scaled to 0 to 255 over `clamp`. Codes above this count as body: in the default
 * window it is −130 HU, which leaves out air and lung.
 */
export const bodyCode = 20;
const rimVoxels = 4;
const positionUnitMm = 100;
const [middleCode, unitCodes] = [128, 48];
const networkValue = (code: number): number => (code - middleCode) / unitCodes;

/** Describes the input in the ONNX export. */
export const describeInput = ({ voxelMm, clamp }: ImplicitPreprocessing): string =>
  `Patches with voxels of about ${voxelMm} mm along RAS x, y and z. Intensities are clamped to ${clamp.join(' to ')}, ` +
  `scaled to codes from 0 to ${topCode}, and then averaged down. The first channel is (code − ${middleCode}) / ${unitCodes}. ` +
  `The others are each voxel's x and y, in units of ${positionUnitMm} mm, from the mean position of the scan's codes above ${bodyCode}.`;

/** The mean of each block of voxels, as codes. Clamping comes first, so a windowed scan gives the same. */
async function averageBlocks(
  { data, size, affine }: Volume,
  [low, high]: readonly number[],
  block: Vec3,
  listeners: TaskOptions,
): Promise<Volume> {
  const [nx, ny, nz] = perAxis((axis) => Math.floor(size[axis] / block[axis]));
  const codes = new Uint8ClampedArray(nx * ny * nz);
  const sums = new Float64Array(nx * ny);
  const scale = topCode / (high - low) / voxelCount({ size: block });
  function addRow(from: number, to: number, length: number): void {
    for (let x = 0; x < nx; x++) {
      let sum = 0;
      for (const end = from + length; from < end; from++)
        sum += Math.min(Math.max(data[from], low), high) - low;
      sums[to + x] += scale * sum;
    }
  }
  for (let z = 0; z < nz; z++) {
    if (z % 16 === 0) await reportProgress(listeners, { stage: 'averaging', done: z, total: nz });
    sums.fill(0);
    for (let k = z * block[2]; k < (z + 1) * block[2]; k++)
      for (let j = 0; j < ny * block[1]; j++)
        addRow(size[0] * (j + size[1] * k), nx * Math.floor(j / block[1]), block[0]);
    codes.set(sums, nx * ny * z);
  }
  await reportProgress(listeners, { stage: 'averaging', done: nz, total: nz });
  const firstCentre = perAxis((axis) => (block[axis] - 1) / 2);
  const grid = {
    size: [nx, ny, nz] as const,
    affine: multiplyAffines(affine, scalingAffine(block, firstCentre)),
  };
  return volumeOn(grid, new Uint8Array(codes.buffer));
}

/** Resamples a scan in closest RAS order to axis-aligned 8-bit voxels. Averaging denoises thin slices. */
export async function reduceScan(
  scan: Volume,
  clamp: readonly number[],
  sideMm: number,
  listeners: TaskOptions,
): Promise<Volume<Uint8Array>> {
  const spacing = spacingMm(scan.affine);
  const block = perAxis((axis) =>
    Math.min(Math.max(Math.floor(sideMm / spacing[axis] + 0.2), 1), scan.size[axis]),
  );
  const grid = withSpacing(uprightGrid(scan), [sideMm, sideMm, sideMm]);
  return codeScan(await averageBlocks(scan, clamp, block, listeners), grid, [0, topCode], listeners);
}

export interface Body {
  /** The image cropped to the body, with a rim of air. */
  readonly image: Volume;
  /** The mean position of its voxels. */
  readonly centre: Vec3;
}

/** Undefined if the image holds only air. */
export function findBody(image: Volume): Body | undefined {
  const { data, size, affine } = image;
  const counts = size.map((length) => new Float64Array(length));
  const [xs, ys, zs] = counts;
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++, i++) {
        if (data[i] <= bodyCode) continue;
        xs[x]++;
        ys[y]++;
        zs[z]++;
      }
  const total = zs.reduce((sum, count) => sum + count);
  if (total === 0) return undefined;
  const mean = perAxis((axis) => counts[axis].reduce((sum, count, i) => sum + count * i, 0) / total);
  const start = perAxis((axis) => Math.max(counts[axis].findIndex(Boolean) - rimVoxels, 0));
  const end = perAxis((axis) => Math.min(counts[axis].findLastIndex(Boolean) + 1 + rimVoxels, size[axis]));
  return {
    image: cropVolume(image, { start, size: perAxis((axis) => end[axis] - start[axis]) }),
    centre: applyAffine(affine, mean),
  };
}

export function imageTensor({ data, size: [nx, ny, nz] }: Volume): tf.Tensor4D {
  const values = new Float32Array(data.length);
  for (let i = 0; i < values.length; i++) values[i] = networkValue(data[i]);
  return tf.tensor4d(values, [nz, ny, nx, 1]);
}

/** The encoder's input, for an upright patch with even sides whose affine puts the body's centre at 0. */
export function cellTensor({ data, size: [nx, ny, nz], affine }: Volume): tf.Tensor4D {
  const values = new Float32Array((data.length / 8) * cellChannels);
  for (let z = 0, at = 0; z < nz; z += 2)
    for (let y = 0; y < ny; y += 2)
      for (let x = 0; x < nx; x += 2) {
        for (let i = 0; i < 8; i++)
          values[at++] = networkValue(data[x + (i & 1) + nx * (y + ((i >> 1) & 1) + ny * (z + (i >> 2)))]);
        values[at++] = (affine[0] * (x + 0.5) + affine[3]) / positionUnitMm;
        values[at++] = (affine[5] * (y + 0.5) + affine[7]) / positionUnitMm;
      }
  return tf.tensor4d(values, [nz / 2, ny / 2, nx / 2, cellChannels]);
}

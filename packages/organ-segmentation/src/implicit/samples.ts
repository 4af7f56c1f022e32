import { pointPositions } from '@tomokit/pointcloud-features';
import type { ArrayCache, CachedArray } from '@tomokit/training';
import {
  type Grid,
  type LabelMap,
  type Random,
  type TaskOptions,
  type Vec3,
  type Volume,
  TomokitError,
  drawIndex,
  drawNormal,
  drawUniform,
  invertAffine,
  labelMapOn,
  perAxis,
  resampleLabels,
  valueRange,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { reach } from '@tomokit/volume/internal';
import type { PatchSample } from '../baselines/samples.js';
import { type CompactLabels, compactLabels } from '../compact-labels.js';
import { networkPositions } from '../frame.js';
import { topCode } from '../patches.js';
import { drawQueries } from '../queries.js';
import { augment, teachAbsence } from './augment.js';
import { findBody, reduceScan } from './input.js';
import { drawIntensityCurves, variesOrgans } from './intensity-curves.js';
import { drawPhantom } from './phantom.js';
import type { ImplicitPreset } from './settings.js';
import { type Placement, type Slab, drawPlacement, readThrough } from './warp.js';

/** Scans are kept finer than the network sees them, since warping interpolates a second time. */
const keptSide = 2 / 3;
/** Arms, legs and the field of view move the body's centre by about this much. */
const centreErrorMm = 12;
/** A scan with no organ may show one limb or two, so its patches are placed anywhere across the body. */
const emptyCentreErrorMm = 50;
const everywhere = { low: perAxis(() => -Infinity), high: perAxis(() => Infinity) };

interface CachedCase {
  readonly grid: Grid;
  /** 256 × label + code, as in a `Slab`. */
  readonly voxels: CachedArray<Uint16Array>;
  readonly centre: Vec3;
  readonly isEmpty: boolean;
  /** The median code of each label. */
  readonly medians: readonly number[];
  /** Voxels of the scan's own grid, evenly over each organ's surface. */
  readonly surface: { readonly grid: Grid; readonly voxels: CachedArray<Int32Array> };
}

/** A patch centre on an organ's surface or anywhere in the body's box, moved inwards to avoid air. */
function drawAim(random: Random, { grid, surface }: CachedCase, { preprocessing, training }: ImplicitPreset) {
  const voxels = surface.voxels.read();
  const onOrgan = random() < training.organShare && voxels.length > 0;
  const box = reach(grid.size, grid.affine);
  const point = onOrgan
    ? pointPositions({ grid: surface.grid, voxels: Int32Array.of(voxels[drawIndex(random, voxels.length)]) })
    : box.map(([low, high]) => drawUniform(random, low, high));
  const centreMm = perAxis((axis) => {
    const [low, high] = box[axis];
    const inset = Math.min(preprocessing.patchVoxels[axis] * preprocessing.voxelMm, high - low) / 2;
    return Math.min(Math.max(point[axis], low + inset), high - inset) + training.shiftMm * drawNormal(random);
  });
  return { centreMm, onOrgan };
}

/** Reads only the slices that the patch needs. */
function readSlab({ grid, voxels }: CachedCase, { knots }: Placement): Slab {
  const [nx, ny, nz] = grid.size;
  const [low, high] = valueRange(knots.map((knot) => knot[2]));
  const first = Math.min(Math.max(Math.floor(low), 0), nz - 1);
  const end = Math.max(Math.min(Math.floor(high) + 2, nz), first + 1);
  return { voxels: voxels.read(nx * ny * first, nx * ny * end), size: [nx, ny, end - first], first };
}

function drawSample(random: Random, cached: CachedCase, preset: ImplicitPreset): PatchSample {
  const classes = preset.labels.length;
  const parameters = drawAim(random, cached, preset);
  const { absence } = preset.training;
  const errorMm = absence && cached.isEmpty ? emptyCentreErrorMm : centreErrorMm;
  const centre = perAxis((axis) => cached.centre[axis] + errorMm * drawNormal(random));
  const placement = drawPlacement(random, { scan: cached.grid, centre, aim: parameters.centreMm }, preset);
  const { grid } = placement;
  const curves = drawIntensityCurves(random, cached.medians, preset);
  const read =
    absence && variesOrgans(preset) && random() < absence.phantomShare
      ? {
          image: volumeOn(grid, drawPhantom(random, preset.preprocessing)),
          labels: labelMapOn(grid, new Uint8Array(voxelCount(grid))),
        }
      : readThrough(readSlab(cached, placement), placement, curves, classes);
  const { intact, ...varied } = teachAbsence(random, read, preset);
  const { image: values, labels } = augment(random, varied, preset);
  const image = volumeOn(grid, new Uint8Array(new Uint8ClampedArray(values.data).buffer));
  // Queries are drawn round the surface of a resected organ as if it were still there.
  const outline = compactLabels(intact ?? labels, classes);
  const voxels = drawQueries(random, outline, everywhere, preset.training);
  return {
    kind: 'patches',
    patches: [{ image, labels, parameters }],
    queries: networkPositions({ grid, voxels }, invertAffine(grid.affine)),
    labels: voxels.map((voxel) => labels.data[voxel]),
  };
}

function medianCodes(voxels: Uint16Array, labels: number): number[] {
  const counts = new Uint32Array(256 * labels);
  for (let i = 0; i < voxels.length; i++) counts[voxels[i]]++;
  return Array.from({ length: labels }, (_, label) => {
    const own = counts.subarray(256 * label, 256 * (label + 1));
    let left = own.reduce((sum, count) => sum + count) / 2;
    return own.findIndex((count) => (left -= count) <= 0);
  });
}

/** Defined outside `prepareWarpedPatches`, so that the closure does not keep its large arrays alive. */
const samplerOf = (cached: CachedCase, preset: ImplicitPreset) => (random: Random) =>
  drawSample(random, cached, preset);

/** Gives the function that draws a step's sample, whose ignore label is the number of classes. */
export async function prepareWarpedPatches(
  { scan, map, outline }: { scan: Volume; map: LabelMap; outline: CompactLabels },
  preset: ImplicitPreset,
  { cache, ...listeners }: TaskOptions & { readonly cache: ArrayCache },
): Promise<{ draw: (random: Random) => PatchSample; clamped: number[] }> {
  const { clamp, voxelMm } = preset.preprocessing;
  const classes = preset.labels.length;
  const body = findBody(await reduceScan(scan, clamp, keptSide * voxelMm, listeners));
  if (!body) {
    throw new TomokitError(
      'bad-input',
      `the scan is blank from ${clamp.join(' to ')}: set preprocessing.clamp`,
    );
  }
  const { image, centre } = body;
  const grid = { size: image.size, affine: image.affine };
  const labels = resampleLabels(map, grid).data;
  const voxels = new Uint16Array(image.data);
  for (let i = 0; i < voxels.length; i++) voxels[i] += 256 * Math.min(labels[i], classes);
  const surface = { grid: outline.grid, voxels: cache.put(outline.surface) };
  const medians = medianCodes(voxels, classes + 1);
  return {
    draw: samplerOf(
      { grid, voxels: cache.put(voxels), centre, isEmpty: outline.surface.length === 0, medians, surface },
      preset,
    ),
    clamped: [...preset.labels.keys()].filter((label) => medians[label] === 0 || medians[label] === topCode),
  };
}

import { placePatchBox } from '@tomokit/patch-sampler';
import { pointPositions } from '@tomokit/pointcloud-features';
import { type VolumeReader, cropPatch, volumeReader } from '@tomokit/spline-deform';
import type { ArrayCache } from '@tomokit/training';
import {
  type LabelMap,
  type Random,
  type TaskOptions,
  type Vec3,
  type Volume,
  applyAffine,
  drawIndex,
  drawNormal,
  invertAffine,
  perAxis,
  resampleLabels,
  spacingMm,
  voxelCount,
} from '@tomokit/volume';
import { type CompactLabels, labelAt, putLabelsAway } from '../compact-labels.js';
import { networkPositions } from '../frame.js';
import { scaleScan } from '../patches.js';
import { drawQueries } from '../queries.js';
import type { BaselinePreset } from './settings.js';

/** A training patch and its labels, after sampling and augmentation. */
export interface OrganPatch {
  /** In RAS order, with the preset's `clamp` range scaled to 0 to 255. One slice for the 2D U-Net. */
  readonly image: Volume;
  readonly labels: LabelMap;
  /** The patch's centre in RAS mm, and whether foreground oversampling placed it on an organ. */
  readonly parameters: { readonly centreMm: Vec3; readonly onOrgan: boolean };
}

/** The input and ground truth of one training step, for a baseline or the implicit U-Net. */
export interface PatchSample {
  readonly kind: 'patches';
  readonly patches: readonly OrganPatch[];
  /** For ImPulSe and the implicit U-Net: x, y, z triples of continuous indices into the one patch. */
  readonly queries?: Float32Array;
  /** The true label of each query or, without queries, of every voxel, patch after patch. */
  readonly labels: Int32Array;
}

/** The image and the labels have the network's spacing. The outline has the scan's own. */
interface CachedCase {
  readonly image: VolumeReader;
  readonly labels: VolumeReader<LabelMap>;
  readonly readOutline: () => CompactLabels;
}

function drawPatch(
  random: Random,
  cached: CachedCase,
  outline: CompactLabels,
  preset: BaselinePreset,
): OrganPatch {
  const { architecture, preprocessing, training } = preset;
  const grid = cached.image;
  const size = perAxis((axis) =>
    axis === 2 && architecture.kind === 'unet-2d' ? 1 : preprocessing.patchVoxels[axis],
  );
  const onOrgan = random() < training.organShare && outline.surface.length > 0;
  let aim = perAxis((axis) => drawIndex(random, grid.size[axis]));
  if (onOrgan) {
    const voxels = Int32Array.of(outline.surface[drawIndex(random, outline.surface.length)]);
    const [x, y, z] = pointPositions({ grid: outline.grid, voxels });
    aim = applyAffine(invertAffine(grid.affine), [x, y, z]);
  }
  const placed = placePatchBox(grid, {
    start: perAxis((axis) => Math.round(aim[axis] - (size[axis] - 1) / 2)),
    size,
  });
  const start = perAxis((axis) => {
    const shift = Math.round((training.shiftMm * drawNormal(random)) / spacingMm(grid.affine)[axis]);
    return Math.min(Math.max(placed.start[axis] + shift, 1 - size[axis]), grid.size[axis] - 1);
  });
  const centreMm = applyAffine(
    grid.affine,
    perAxis((axis) => start[axis] + (size[axis] - 1) / 2),
  );
  return {
    image: cropPatch(cached.image, { start, size }),
    labels: cropPatch(cached.labels, { start, size }),
    parameters: { centreMm, onOrgan },
  };
}

function drawSample(random: Random, cached: CachedCase, preset: BaselinePreset): PatchSample {
  const { training } = preset;
  const outline = cached.readOutline();
  if ('batchSize' in training) {
    const patches = Array.from({ length: training.batchSize }, () =>
      drawPatch(random, cached, outline, preset),
    );
    const labels = new Int32Array(patches.length * voxelCount(patches[0].labels));
    patches.forEach(({ labels: { data } }, i) => labels.set(data, i * data.length));
    return { kind: 'patches', patches, labels };
  }
  const patch = drawPatch(random, cached, outline, preset);
  const { size, affine } = patch.image;
  const low = applyAffine(affine, [-0.5, -0.5, -0.5]);
  const high = applyAffine(
    affine,
    perAxis((axis) => size[axis] - 0.5),
  );
  const voxels = drawQueries(random, outline, { low, high }, training);
  return {
    kind: 'patches',
    patches: [patch],
    queries: networkPositions({ grid: outline.grid, voxels }, invertAffine(affine)),
    labels: voxels.map((voxel) => labelAt(outline, voxel)),
  };
}

/** Defined outside `preparePatches`, so that the closure does not keep its large arrays alive. */
const samplerOf = (cached: CachedCase, preset: BaselinePreset) => (random: Random) =>
  drawSample(random, cached, preset);

/** Resamples a scan and its labels, and gives the function that draws a step's sample from them. */
export async function preparePatches(
  { scan, map, outline }: { scan: Volume; map: LabelMap; outline: CompactLabels },
  preset: BaselinePreset,
  { cache, ...listeners }: TaskOptions & { readonly cache: ArrayCache },
): Promise<(random: Random) => PatchSample> {
  const scaled = await scaleScan(scan, preset.preprocessing, listeners);
  const resampled = resampleLabels(map, scaled);
  const labels = volumeReader<LabelMap>(resampled, cache.put(resampled.data));
  const image = volumeReader<Volume>(scaled, cache.put(scaled.data));
  return samplerOf({ image, labels, readOutline: putLabelsAway(cache, outline) }, preset);
}

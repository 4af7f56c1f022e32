// In-place augmentations that mimic surgery, disease and age. Intensities are on the 0 to 255 scale.
import {
  type LabelMap,
  type Random,
  type Volume,
  connectedComponents,
  drawIndex,
  drawUniform,
  labelMapOn,
  perAxis,
  scalingAffine,
} from '@tomokit/volume';
import { voxelAt } from '@tomokit/volume/internal';
import { fatCode } from './intensity-curves.js';

export interface RawPatch {
  readonly image: Volume<Float32Array>;
  readonly labels: LabelMap<Uint8Array>;
}

/** The voxels of one connected part of a label, such as one kidney. A larger part is likelier. */
function drawPart(random: Random, { data: labels, size }: LabelMap, label: number): number[] {
  const mask = new Uint8Array(labels.length);
  const voxels: number[] = [];
  for (let i = labels.indexOf(label); i >= 0; i = labels.indexOf(label, i + 1)) voxels.push(i);
  for (const voxel of voxels) mask[voxel] = 1;
  const { ids } = connectedComponents(labelMapOn({ size, affine: scalingAffine([1, 1, 1]) }, mask));
  const chosen = ids.data[voxels[drawIndex(random, voxels.length)]];
  return voxels.filter((voxel) => ids.data[voxel] === chosen);
}

/** Removes one component of an organ, and fills its bed with fat or with tissue from in front, like gut. */
export function resect(random: Random, { image, labels: map }: RawPatch, label: number): void {
  const [{ data: values, size }, labels] = [image, map.data];
  const strides = [1, size[0], size[0] * size[1]];
  const bed = drawPart(random, map, label);
  for (const voxel of bed) labels[voxel] = 0;
  // Usually the partial-volume rim round the organ is replaced too.
  const rim = random() < 0.7 ? strides.flatMap((stride) => [stride, -stride]) : [];
  const fat = fatCode + drawUniform(random, -15, random() < 0.7 ? 20 : 60);
  const shift = perAxis((axis) => Math.round(drawUniform(random, -14, 14)) + [0, 16, -8][axis]);
  const offset = shift.reduce((sum, voxels, axis) => sum + voxels * strides[axis], 0);
  const before = random() < 0.5 ? values.slice() : undefined;
  const isBed = new Uint8Array(labels.length);
  for (const voxel of bed) isBed[voxel] = 1;
  for (const voxel of bed)
    for (const step of [0, ...rim]) {
      const [at, from] = [voxel + step, voxel + step + offset];
      if (labels[at] === 0) values[at] = before && labels[from] === 0 && !isBed[from] ? before[from] : fat;
    }
}

/** Fills the fat, lung and gas round a point of an organ with fluid, as ascites or an effusion does. */
export function addFluid(random: Random, { image, labels: map }: RawPatch, ignored: number): void {
  const [{ data: values, size }, labels] = [image, map.data];
  const at = Array.from({ length: 50 }, () => drawIndex(random, labels.length)).find(
    (voxel) => labels[voxel] > 0 && labels[voxel] < ignored,
  );
  if (at === undefined) return;
  const [nx, ny] = size;
  const [cx, cy, cz] = voxelAt(at, size);
  const [radius, fluid] = [drawUniform(random, 12, 28), drawUniform(random, 98, 116)];
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < ny; y++)
      for (let x = 0; x < nx; x++, i++) {
        if (labels[i] > 0 || values[i] >= fluid) continue;
        const depth = radius - Math.sqrt((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2);
        if (depth > 0) values[i] += (fluid - values[i]) * Math.min(depth, 1);
      }
}

/** Mixes fat into an organ, unevenly, as between the lobules of an ageing pancreas. */
export function addFat(random: Random, { image, labels: map }: RawPatch, label: number): void {
  const [values, labels] = [image.data, map.data];
  const strength = drawUniform(random, 0.1, 0.8);
  for (let i = labels.indexOf(label); i >= 0; i = labels.indexOf(label, i + 1))
    values[i] += (fatCode - values[i]) * strength * random() ** 2;
}

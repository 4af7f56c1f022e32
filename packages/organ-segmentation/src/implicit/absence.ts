// Changes to a patch that teach where an organ is not. Values are codes, and each function works in place.
import {
  type Random,
  connectedComponents,
  drawIndex,
  drawUniform,
  labelMapOn,
  perAxis,
  scalingAffine,
} from '@tomokit/volume';
import type { RawPatch } from './degrade.js';
import { fatCode, muscleCode } from './palette.js';

/** The voxels of one connected part of a label, such as one kidney. A larger part is likelier. */
function drawPart(random: Random, { labels, size }: RawPatch, label: number): number[] {
  const mask = new Uint8Array(labels.length);
  const voxels: number[] = [];
  for (let i = labels.indexOf(label); i >= 0; i = labels.indexOf(label, i + 1)) voxels.push(i);
  for (const voxel of voxels) mask[voxel] = 1;
  const { ids } = connectedComponents(labelMapOn({ size, affine: scalingAffine([1, 1, 1]) }, mask));
  const chosen = ids.data[voxels[drawIndex(random, voxels.length)]];
  return voxels.filter((voxel) => ids.data[voxel] === chosen);
}

/** Removes a part of an organ that the patch holds. Its bed fills with fat, or with what lies in front, such as gut. */
export function resect(random: Random, patch: RawPatch, label: number): void {
  const { values, labels, size } = patch;
  const strides = [1, size[0], size[0] * size[1]];
  const bed = drawPart(random, patch, label);
  for (const voxel of bed) labels[voxel] = 0;
  // The organ's blurred rim mostly goes with it.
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

/** Ends the field of view both above and below. What lies beyond is air, labelled `outside`. */
export function cropToSlab(random: Random, { values, labels, size }: RawPatch, outside: number): void {
  const slice = size[0] * size[1];
  // Prediction puts a short scan in the middle of its patch.
  const lost = slice * Math.floor(drawUniform(random, 0.1, 0.47) * size[2]);
  for (const start of [0, values.length - lost]) {
    values.fill(0, start, start + lost);
    labels.fill(outside, start, start + lost);
  }
}

/** With no organ in it, a patch may be mirrored along any axis, and its soft tissue be as bright as an organ. */
export function varyEmptyPatch(random: Random, { values, labels, size: [nx, ny, nz] }: RawPatch): void {
  const [flipX, flipY, flipZ] = [0, 1, 2].map(() => random() < 0.3);
  const gain = random() < 0.5 ? drawUniform(random, -15, 55) : 0;
  const [oldValues, oldLabels] = [values.slice(), labels.slice()];
  for (let z = 0, i = 0; z < nz; z++)
    for (let y = 0; y < ny; y++) {
      const row = nx * ((flipY ? ny - 1 - y : y) + ny * (flipZ ? nz - 1 - z : z));
      for (let x = 0; x < nx; x++, i++) {
        const from = row + (flipX ? nx - 1 - x : x);
        const softness = (oldValues[from] - fatCode) / (muscleCode - fatCode);
        values[i] = oldValues[from] + gain * Math.min(Math.max(softness, 0), 1);
        labels[i] = oldLabels[from];
      }
    }
}

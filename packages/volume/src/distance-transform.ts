import type { Vec3 } from './affine.js';
import { TomokitError } from './errors.js';
import { checkValues, voxelCount } from './volume.js';
import { assertSpacing } from './with-spacing.js';

/** How many lines are copied out at once, so that each cache line that is read is fully used. */
const bundle = 16;

function distancesAlongX(mask: Uint8Array, distances: Float64Array, nx: number, stepMm: number): void {
  for (let first = 0; first < mask.length; first += nx) {
    for (let i = first, gap = Infinity; i < first + nx; i++) distances[i] = gap = mask[i] ? 0 : gap + 1;
    for (let i = first + nx - 1, gap = Infinity; i >= first; i--) {
      gap = distances[i] < gap + 1 ? distances[i] : gap + 1;
      distances[i] = gap * stepMm * (gap * stepMm);
    }
  }
}

/** The lower envelope of one line's parabolas: each one's apex and height, and where it takes over. */
interface Envelope {
  readonly apexes: Int32Array;
  readonly heights: Float64Array;
  readonly starts: Float64Array;
}

function spreadLine(lines: Float64Array, first: number, stepMm: number, envelope: Envelope): void {
  const { apexes, heights, starts } = envelope;
  const weight = stepMm * stepMm;
  let top = -1;
  for (let i = 0; i < apexes.length; i++) {
    const height = lines[first + i];
    if (height === Infinity) continue;
    let start = -Infinity;
    for (; top >= 0; top--) {
      start = ((height - heights[top]) / (weight * (i - apexes[top])) + i + apexes[top]) / 2;
      if (start > starts[top]) break;
    }
    top++;
    apexes[top] = i;
    heights[top] = height;
    starts[top] = start;
  }
  for (let i = apexes.length - 1; i >= 0 && top >= 0; i--) {
    while (starts[top] > i) top--;
    const offsetMm = (i - apexes[top]) * stepMm;
    lines[first + i] = heights[top] + offsetMm * offsetMm;
  }
}

function spreadAlongAxis(distances: Float64Array, length: number, stride: number, stepMm: number): void {
  const lines = new Float64Array(bundle * length);
  const envelope = {
    apexes: new Int32Array(length),
    heights: new Float64Array(length),
    starts: new Float64Array(length),
  };
  for (let slab = 0; slab < distances.length; slab += length * stride)
    for (let first = slab; first < slab + stride; first += bundle) {
      const count = Math.min(bundle, slab + stride - first);
      for (let i = 0, at = first; i < length; i++, at += stride)
        for (let line = 0; line < count; line++) lines[line * length + i] = distances[at + line];
      for (let line = 0; line < count; line++) spreadLine(lines, line * length, stepMm, envelope);
      for (let i = 0, at = first; i < length; i++, at += stride)
        for (let line = 0; line < count; line++) distances[at + line] = lines[line * length + i];
    }
}

/**
 * The exact squared distance, in mm², from each voxel's centre to that of the nearest non-zero voxel;
 * Infinity if there is none. Linear in time (Felzenszwalb and Huttenlocher). Axes are taken as perpendicular.
 */
export function squaredDistanceTransform(mask: Uint8Array, size: Vec3, spacingMm: Vec3): Float64Array {
  checkValues(mask, 'the mask');
  checkValues(size, 'the size');
  if (mask.length !== voxelCount({ size })) {
    throw new TomokitError('bad-argument', `${mask.length} values do not fill a grid of ${size.join('×')}`);
  }
  assertSpacing(spacingMm);
  const distances = new Float64Array(mask.length);
  distancesAlongX(mask, distances, size[0], spacingMm[0]);
  spreadAlongAxis(distances, size[1], size[0], spacingMm[1]);
  spreadAlongAxis(distances, size[2], size[0] * size[1], spacingMm[2]);
  return distances;
}

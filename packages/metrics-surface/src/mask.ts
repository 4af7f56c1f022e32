import { type Affine, type LabelMap, type Vec3, TomokitError, perAxis } from '@tomokit/volume';

export interface MaskOptions {
  /** The label to measure. Default: every non-zero voxel. */
  readonly label?: number;
}

/** The bounding box of a mask, with one more voxel on every side. */
export interface MaskBox {
  /** 1 in the mask, 0 elsewhere. */
  readonly data: Uint8Array;
  readonly size: Vec3;
  /** The index of its first voxel in the whole image. */
  readonly start: Vec3;
}

function boundsOf(
  { data, size }: LabelMap,
  first: number,
  last: number,
): [low: Vec3, high: Vec3] | undefined {
  const low: [number, number, number] = [...size];
  const high: [number, number, number] = [-1, -1, -1];
  for (let z = 0, row = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++, row += size[0]) {
      let left = 0;
      let right = size[0] - 1;
      while (left <= right && !isChosen(data[row + left], first, last)) left++;
      if (left > right) continue;
      while (!isChosen(data[row + right], first, last)) right--;
      low[0] = Math.min(low[0], left);
      low[1] = Math.min(low[1], y);
      low[2] = Math.min(low[2], z);
      high[0] = Math.max(high[0], right);
      high[1] = Math.max(high[1], y);
      high[2] = z;
    }
  return high[0] < 0 ? undefined : [low, high];
}

function isChosen(value: number, first: number, last: number): boolean {
  return value !== 0 && value >= first && value <= last;
}

/** Undefined for an empty mask. `outside` fills the part of the margin that lies beyond the image. */
export function boxAround(labels: LabelMap, { label }: MaskOptions, outside: 0 | 1 = 0): MaskBox | undefined {
  if (label !== undefined && !(Number.isInteger(label) && label > 0)) {
    throw new TomokitError('bad-argument', `a label is a whole number from 1 up, not ${label}`);
  }
  const [first, last] = [label ?? -Infinity, label ?? Infinity];
  const bounds = boundsOf(labels, first, last);
  if (!bounds) return undefined;
  const start = perAxis((axis) => bounds[0][axis] - 1);
  const size = perAxis((axis) => bounds[1][axis] + 2 - start[axis]);
  const from = perAxis((axis) => Math.max(0, start[axis]));
  const to = perAxis((axis) => Math.min(labels.size[axis], start[axis] + size[axis]));
  const data = new Uint8Array(size[0] * size[1] * size[2]).fill(outside);
  const values = labels.data;
  for (let z = from[2]; z < to[2]; z++)
    for (let y = from[1]; y < to[1]; y++) {
      const source = (z * labels.size[1] + y) * labels.size[0];
      const target = ((z - start[2]) * size[1] + y - start[1]) * size[0] - start[0];
      for (let x = from[0]; x < to[0]; x++)
        data[target + x] = isChosen(values[source + x], first, last) ? 1 : 0;
    }
  return { data, size, start };
}

/** The x, y and z of some of a box's voxels, in mm from the image's first voxel. */
export function positionsMm({ size, start }: MaskBox, indices: readonly number[], m: Affine): Float64Array {
  const points = new Float64Array(3 * indices.length);
  for (let n = 0; n < indices.length; n++) {
    const row = Math.floor(indices[n] / size[0]);
    const x = start[0] + indices[n] - row * size[0];
    const y = start[1] + (row % size[1]);
    const z = start[2] + Math.floor(row / size[1]);
    for (let axis = 0; axis < 3; axis++)
      points[3 * n + axis] = m[4 * axis] * x + m[4 * axis + 1] * y + m[4 * axis + 2] * z;
  }
  return points;
}

/** The positions of the mask's voxels that have background among their 18 nearest neighbours. */
export function borderPoints(box: MaskBox, affine: Affine): Float64Array {
  const { data, size } = box;
  const [row, slice] = [size[0], size[0] * size[1]];
  const steps = Int32Array.of(
    1,
    row,
    slice,
    row - 1,
    row + 1,
    slice - 1,
    slice + 1,
    slice - row,
    slice + row,
  );
  const border: number[] = [];
  for (let z = 1; z < size[2] - 1; z++)
    for (let y = 1; y < size[1] - 1; y++)
      for (let i = z * slice + y * row + 1, end = i + row - 2; i < end; i++) {
        if (data[i] === 0) continue;
        let inner = 1;
        for (let n = 0; n < steps.length; n++) inner &= data[i - steps[n]] & data[i + steps[n]];
        if (inner === 0) border.push(i);
      }
  return positionsMm(box, border, affine);
}

import {
  type Affine,
  type Grid,
  type LabelMap,
  type Vec3,
  TomokitError,
  assertSameGrid,
  perAxis,
} from '@tomokit/volume';
import { type LabelRun, checkLabelMap, checkOptions, forEachRun } from '@tomokit/volume/internal';

/** Which voxels of a label map are the mask. */
export interface MaskOptions {
  /** The label to measure. It may be left out if only one occurs beside 0. */
  readonly label?: number;
}

/** The bounding box of a mask, with one more voxel on every side, and rows of whole 32-bit words. */
export interface MaskBox {
  /** 1 in the mask, 0 elsewhere. */
  readonly data: Uint8Array;
  readonly size: Vec3;
  /** The index of its first voxel in the whole image. */
  readonly start: Vec3;
  /** The mask's runs, in the whole image's coordinates. */
  readonly runs: readonly LabelRun[];
}

export function checkPair(reference: LabelMap, prediction: LabelMap): void {
  checkLabelMap(reference, 'the reference');
  checkLabelMap(prediction, 'the prediction');
  assertSameGrid(reference, prediction);
}

/** The runs of the label in each map. */
export function masksOf(maps: readonly LabelMap[], options: MaskOptions): LabelRun[][] {
  checkOptions(options, '{ label: 1 }');
  let { label } = options;
  if (label !== undefined && !(Number.isInteger(label) && label > 0)) {
    throw new TomokitError('bad-argument', `a label is a whole number from 1 up, not ${label}`);
  }
  return maps.map((map) => {
    const runs: LabelRun[] = [];
    forEachRun(map, (run) => {
      if (run.label === (label ??= run.label)) runs.push(run);
      else if (options.label === undefined) {
        const message = `there are several labels, such as ${label} and ${run.label}: name one, as in { label: ${label} }`;
        throw new TomokitError('bad-argument', message);
      }
    });
    return runs;
  });
}

/** A mask's box, or undefined if it is empty. `outside` fills the margin where it is beyond the image. */
export function boxAround(runs: readonly LabelRun[], labels: Grid, outside: 0 | 1 = 0): MaskBox | undefined {
  if (runs.length === 0) return undefined;
  const [low, high] = [[...labels.size], [0, 0, 0]];
  for (const { x, y, z, length } of runs) {
    [low[0], low[1], low[2]] = [Math.min(low[0], x), Math.min(low[1], y), Math.min(low[2], z)];
    [high[0], high[1], high[2]] = [Math.max(high[0], x + length - 1), Math.max(high[1], y), z];
  }
  const start = perAxis((axis) => low[axis] - 1);
  const size = perAxis((axis) => (axis === 0 ? (high[0] + 5 - start[0]) & -4 : high[axis] + 2 - start[axis]));
  const indexOf = (x: number, y: number, z: number): number =>
    ((z - start[2]) * size[1] + y - start[1]) * size[0] + x - start[0];
  const data = new Uint8Array(size[0] * size[1] * size[2]);
  if (outside) {
    data.fill(1);
    const from = perAxis((axis) => Math.max(0, start[axis]));
    const to = perAxis((axis) => Math.min(labels.size[axis], start[axis] + size[axis]));
    for (let z = from[2]; z < to[2]; z++)
      for (let y = from[1]; y < to[1]; y++) data.fill(0, indexOf(from[0], y, z), indexOf(to[0], y, z));
  }
  for (const { x, y, z, length } of runs) data.fill(1, indexOf(x, y, z), indexOf(x + length, y, z));
  return { data, size, start, runs };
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

/** The positions of the mask's voxels that have background among their 18, or 6, nearest neighbours. */
export function borderPoints(box: MaskBox, affine: Affine, neighbours: 6 | 18 = 18): Float64Array {
  const { data, size, start } = box;
  const words = new Int32Array(data.buffer);
  const row = size[0] >> 2;
  const slice = row * size[1];
  // Four voxels at a time, a byte each.
  const plus = (at: number): number =>
    words[at] & words[at - row] & words[at + row] & words[at - slice] & words[at + slice];
  const border: number[] = [];
  for (const { x, y, z, length } of box.runs) {
    const first = 4 * ((z - start[2]) * slice + (y - start[1]) * row) + x - start[0];
    const end = first + length;
    let at = first >> 2;
    for (let before = first & 3 ? 0 : plus(at - 1), here = plus(at); 4 * at < end; at++) {
      const after = 4 * at + 4 <= end ? plus(at + 1) : 0;
      const corners =
        words[at - slice - row] & words[at - slice + row] & words[at + slice - row] & words[at + slice + row];
      const inner =
        neighbours === 18
          ? here & corners & ((here << 8) | (before >>> 24)) & ((here >>> 8) | (after << 24))
          : here & ((words[at] << 8) | (words[at - 1] >>> 24)) & ((words[at] >>> 8) | (words[at + 1] << 24));
      for (let i = Math.max(4 * at, first); inner !== 0x01010101 && i < Math.min(4 * at + 4, end); i++)
        if (((inner >> (8 * (i & 3))) & 1) === 0) border.push(i);
      before = here;
      here = after;
    }
  }
  return positionsMm(box, border, affine);
}

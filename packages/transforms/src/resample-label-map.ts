import {
  type LabelArray,
  type LabelMap,
  TomokitError,
  labelMapOn,
  resampleLabels,
  voxelCount,
} from '@tomokit/volume';
import { checkLabelMap, zerosLike } from '@tomokit/volume/internal';
import { type ResampleTarget, checkedGrid, neighboursOf, ordersOf, targetPositions } from './target.js';

/** The options of `resampleLabelMap`. */
export interface ResampleLabelOptions extends ResampleTarget {
  /**
   * For all axes, or for x, y and z. 0 (default) takes the nearest label. 1 is smoother, and is nnU-Net's: each label's
   * mask is interpolated, and a voxel takes the highest label that fills half of it or more, or else 0.
   */
  readonly order?: 0 | 1 | readonly [0 | 1, 0 | 1, 0 | 1];
}

function pickNearest({ data, size }: LabelMap, positions: Float64Array[], result: LabelArray): void {
  const [xs, ys, zs] = positions.map((places) => Int32Array.from(places));
  const [row, slice] = [xs.length, xs.length * ys.length];
  for (let z = 0; z < zs.length; z++) {
    if (zs[z] === zs[z - 1]) result.copyWithin(z * slice, (z - 1) * slice, z * slice);
    else
      for (let y = 0, at = z * slice; y < ys.length; y++, at += row) {
        const from = size[0] * (ys[y] + size[1] * zs[z]);
        if (ys[y] === ys[y - 1]) result.copyWithin(at, at - row, at);
        else for (let x = 0; x < row; x++) result[at + x] = data[from + xs[x]];
      }
  }
}

function pickByShare({ data, size }: LabelMap, positions: Float64Array[], result: LabelArray): void {
  const [xs, ys, zs] = positions.map((places, axis) => neighboursOf(places, size[axis]));
  const [rows, corners] = [new Int32Array(4), new Int32Array(8)];
  const side = (weight: number, isAbove: number): number => (isAbove ? weight : 1 - weight);

  function winner(wx: number, wy: number, wz: number): number {
    let best = 0;
    for (const label of corners) {
      if (label <= best) continue;
      let share = 0;
      for (let i = 0; i < 8; i++)
        if (corners[i] === label) share += side(wz, i & 4) * side(wy, i & 2) * side(wx, i & 1);
      if (share >= 0.5) best = label;
    }
    return best;
  }

  for (let z = 0, at = 0; z < zs.below.length; z++)
    for (let y = 0; y < ys.below.length; y++) {
      for (let i = 0; i < 4; i++)
        rows[i] = size[0] * ((i & 1 ? ys.above : ys.below)[y] + size[1] * (i & 2 ? zs.above : zs.below)[z]);
      for (let x = 0; x < xs.below.length; x++, at++) {
        let differs = 0;
        for (let i = 0; i < 4; i++) {
          corners[2 * i] = data[rows[i] + xs.below[x]];
          corners[2 * i + 1] = data[rows[i] + xs.above[x]];
          differs |= (corners[2 * i] ^ corners[0]) | (corners[2 * i + 1] ^ corners[0]);
        }
        result[at] = differs ? winner(xs.weight[x], ys.weight[y], zs.weight[z]) : corners[0];
      }
    }
}

/** A label map at another spacing or size, or on another grid, with 0 beyond it. No new label can arise. */
export function resampleLabelMap<Data extends LabelArray>(
  labels: LabelMap<Data>,
  options: ResampleLabelOptions,
): LabelMap<Data> {
  checkLabelMap(labels, 'the labels');
  const grid = checkedGrid(labels, options);
  const orders = ordersOf(options.order ?? 0, [0, 1]);
  if (options.grid) {
    if (!orders.includes(1)) return resampleLabels(labels, grid);
    throw new TomokitError(
      'unsupported',
      'labels go onto a grid at order 0; for order 1 give a size or a spacing',
    );
  }
  const result = zerosLike(labels.data, voxelCount(grid));
  (orders.includes(1) ? pickByShare : pickNearest)(
    labels,
    targetPositions(labels, grid, options, orders)!,
    result,
  );
  return labelMapOn(grid, result);
}

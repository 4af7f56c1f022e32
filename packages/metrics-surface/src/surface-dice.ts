import { type Affine, type LabelMap, TomokitError } from '@tomokit/volume';
import { checkLabelMap, checkOptions } from '@tomokit/volume/internal';
import { elementAreasMm2 } from './element-areas.js';
import { type MaskBox, type MaskOptions, boxAround, checkPair, masksOf, positionsMm } from './mask.js';
import { PointTree } from './point-tree.js';

/** The label to measure, and the tolerance of the surface Dice. */
export interface SurfaceDiceOptions extends MaskOptions {
  /** How far apart the surfaces may be and still agree. */
  readonly toleranceMm: number;
}

/** One element for each 2×2×2 window that is neither full nor empty. */
interface Surface {
  readonly points: Float64Array;
  readonly areasMm2: readonly number[];
  readonly totalMm2: number;
}

// Headers hold 32-bit floats: on an oblique 1 mm grid, a neighbour may be 1.00000004 mm away.
const headerRounding = 1 + 1e-6;

function surfaceOf(box: MaskBox, affine: Affine): Surface {
  const { data, size } = box;
  const areaByPattern = elementAreasMm2(affine);
  const [row, slice] = [size[0], size[0] * size[1]];
  const windows: number[] = [];
  const areasMm2: number[] = [];
  for (let z = 0; z < size[2] - 1; z++)
    for (let y = 0; y < size[1] - 1; y++) {
      let pattern = 0;
      for (let i = z * slice + y * row + 1, end = i + row - 1; i < end; i++) {
        const entering =
          data[i] | (data[i + row] << 2) | (data[i + slice] << 4) | (data[i + slice + row] << 6);
        pattern = ((pattern >> 1) & 0b01010101) | (entering << 1);
        if (pattern === 0 || pattern === 255) continue;
        windows.push(i - 1);
        areasMm2.push(areaByPattern[pattern]);
      }
    }
  // A window's first voxel stands for its centre: the same shift on both surfaces changes no distance.
  const points = positionsMm(box, windows, affine);
  return { points, areasMm2, totalMm2: areasMm2.reduce((sum, area) => sum + area, 0) };
}

function areaNear({ points, areasMm2 }: Surface, other: Surface, toleranceMm: number): number {
  const tree = new PointTree(other.points);
  const reach = (toleranceMm * headerRounding) ** 2;
  let area = 0;
  for (let n = 0; n < areasMm2.length; n++) {
    const squared = tree.squaredDistance(points[3 * n], points[3 * n + 1], points[3 * n + 2], reach, reach);
    if (squared <= reach) area += areasMm2[n];
  }
  return area;
}

/** The area of a mask's surface, closed where the mask meets the image's edge. */
export function surfaceAreaMm2(labels: LabelMap, options: MaskOptions = {}): number {
  checkLabelMap(labels, 'the labels');
  const box = boxAround(masksOf([labels], options)[0], labels);
  return box ? surfaceOf(box, labels.affine).totalMm2 : 0;
}

/**
 * The normalised surface Dice (NSD), as in the FLARE challenge: the fraction of both surfaces' area that lies
 * within the tolerance of the other surface. 0 if one mask is empty, NaN if both are.
 */
export function surfaceDice(reference: LabelMap, prediction: LabelMap, options: SurfaceDiceOptions): number {
  checkPair(reference, prediction);
  checkOptions(options, '{ toleranceMm: 1 }');
  const { toleranceMm } = options;
  if (!(toleranceMm >= 0)) {
    throw new TomokitError('bad-argument', `toleranceMm must be 0 or more, not ${toleranceMm}`);
  }
  const [first, second] = masksOf([reference, prediction], options).map((runs) => boxAround(runs, reference));
  if (!first || !second) return first || second ? 0 : NaN;
  const [a, b] = [surfaceOf(first, reference.affine), surfaceOf(second, reference.affine)];
  return (areaNear(a, b, toleranceMm) + areaNear(b, a, toleranceMm)) / (a.totalMm2 + b.totalMm2);
}

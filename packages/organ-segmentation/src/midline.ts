import {
  type Grid,
  type Volume,
  applyAffine,
  invertAffine,
  multiplyAffines,
  perAxis,
  valueRange,
} from '@tomokit/volume';
import type { LabelRun } from '@tomokit/volume/internal';

/** The centres of two kidneys are farther apart than this, and those of one kidney's halves are not. */
const leastSeparationMm = 60;
const boneHu = 200;
const slicesSampled = 16;

/** The world x midway between two organs, by Otsu's method on the runs. Undefined if there is only one. */
function splitBetweenPair(runs: readonly LabelRun[], { affine: m }: Grid): number | undefined {
  const places = runs
    .map(({ x, y, z, length }) => ({
      mm: m[0] * (x + (length - 1) / 2) + m[1] * y + m[2] * z + m[3],
      length,
    }))
    .sort((a, b) => a.mm - b.mm);
  const total = places.reduce((sum, { length }) => sum + length, 0);
  const moment = places.reduce((sum, { mm, length }) => sum + mm * length, 0);
  let best = { merit: 0, left: 0, right: 0 };
  for (let i = 0, weight = 0, sum = 0; i < places.length - 1; i++) {
    weight += places[i].length;
    sum += places[i].mm * places[i].length;
    const [left, right] = [sum / weight, (moment - sum) / (total - weight)];
    const merit = weight * (total - weight) * (right - left) ** 2;
    if (merit > best.merit) best = { merit, left, right };
  }
  return best.right - best.left > leastSeparationMm ? (best.left + best.right) / 2 : undefined;
}

/** The median world x of the bone in the runs' slices, most of which is the spine. */
function findSpine(runs: readonly LabelRun[], labels: Grid, scan: Volume): number | undefined {
  const { data, size, affine: m } = scan;
  const toScan = multiplyAffines(invertAffine(m), labels.affine);
  const places: number[] = [];
  const sliceOf = ({ x, y, z }: LabelRun) => applyAffine(toScan, [x, y, z])[2];
  const [low, high] = valueRange(runs.map(sliceOf));
  for (let n = 0; n < slicesSampled; n++) {
    const z = Math.round(low + ((high - low) * (n + 0.5)) / slicesSampled);
    for (let y = 0, i = z * size[0] * size[1]; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++, i++) {
        if (data[i] >= boneHu) places.push(m[0] * x + m[1] * y + m[2] * z + m[3]);
      }
  }
  return Float64Array.from(places).sort()[places.length >> 1];
}

/**
 * The world x that parts a paired organ's left from its right: midway between the two, or at the spine if
 * there is only one. The scan's origin and field of view may lie anywhere.
 */
export function findMidline(runs: readonly LabelRun[], labels: Grid, scan: Volume): number {
  const middle = perAxis((axis) => (scan.size[axis] - 1) / 2);
  return (
    splitBetweenPair(runs, labels) ?? findSpine(runs, labels, scan) ?? applyAffine(scan.affine, middle)[0]
  );
}

// How thick a cohort's labels are, and which have a side.
import { organKey } from '@tomokit/annotations/internal';
import { type LabelMap, spacingMm } from '@tomokit/volume';
import { forEachRun } from '@tomokit/volume/internal';

interface Shape {
  /** Its volume over the area of its voxels' outer faces. */
  readonly thicknessMm: number;
  /** The mean and deviation of its voxels' x, from the scan's middle. */
  readonly centre: number;
  readonly spread: number;
}

/** By label, for those that a case holds. */
export type Shapes = readonly (Shape | undefined)[];

/** The map is in RAS order. */
export function measureShapes(labels: LabelMap, count: number): Shapes {
  const { data, size } = labels;
  const [row, slice, sideMm] = [size[0], size[0] * size[1], spacingMm(labels.affine)];
  const sums = Array.from({ length: count }, () => ({ voxels: 0, faces: 0, x: 0, squares: 0 }));
  forEachRun(labels, ({ label, x, y, z, length }) => {
    if (label >= count) return;
    const [sum, start, middle] = [sums[label], x + row * y + slice * z, x + (length - row) / 2];
    let [alongY, alongZ] = [0, 0];
    for (let i = start; i < start + length; i++) {
      alongY += +(y === 0 || data[i - row] !== label);
      alongZ += +(z === 0 || data[i - slice] !== label);
    }
    sum.voxels += length;
    sum.faces += 2 * (1 / sideMm[0] + alongY / sideMm[1] + alongZ / sideMm[2]);
    sum.x += length * middle;
    sum.squares += length * (middle ** 2 + length ** 2 / 12);
  });
  return sums.map(({ voxels, faces, x, squares }) => {
    const centre = x / voxels;
    const spread = Math.sqrt(squares / voxels - centre ** 2);
    return voxels > 0 ? { thicknessMm: voxels / faces, centre, spread } : undefined;
  });
}

export const namesSide = (name: string): boolean => organKey(name).side !== undefined;

/** Whether `a` lies well to one side of `b`, and to the same, in four of five cases that have both. */
function keepsSide(pairs: readonly (readonly [Shape?, Omit<Shape, 'thicknessMm'>?])[]): boolean {
  const sides = pairs.flatMap(([a, b]) => {
    if (!a || !b) return [];
    const gap = a.centre - b.centre;
    return Math.abs(gap) > Math.max(a.spread, b.spread) / 2 ? Math.sign(gap) : 0;
  });
  return [-1, 1].some(
    (side) => sides.filter((one) => one === side).length > 0.8 * sides.length - 0.01 && sides.length > 0,
  );
}

/** The labels whose names give a side, and those that have one all the same, as the liver does. */
export function sidedLabels(cases: readonly Shapes[], names: readonly string[]): string[] {
  const middle = { centre: 0, spread: 0 };
  return names.filter(
    (name, label) =>
      label > 0 &&
      (namesSide(name) ||
        names.some((_, other) => keepsSide(cases.map((own) => [own[label], other ? own[other] : middle])))),
  );
}

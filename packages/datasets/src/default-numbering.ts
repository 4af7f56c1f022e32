// Infers from the labels' sizes and positions whether unnamed label maps use AbdomenCT-1K's numbering.
import type { LabelMap } from '@tomokit/volume';
import { forEachRun } from '@tomokit/volume/internal';
import type { LabelNames } from './label-names.js';

export const abdomenNames: LabelNames = { 1: 'liver', 2: 'kidneys', 3: 'spleen', 4: 'pancreas' };
const [liver, kidneys, spleen, pancreas] = [1, 2, 3, 4];

interface Shape {
  readonly voxels: number;
  /** The centroid's position to the patient's right and front, and the left-right standard deviation. */
  readonly rightMm: number;
  readonly frontMm: number;
  readonly spreadMm: number;
  /** It mostly borders on other labels, as a tumour does on its organ. */
  readonly isEmbedded: boolean;
  /** Whether an empty slice divides it in two. Measured only for the kidneys. */
  readonly isPair: boolean;
}

/** The shape of each label in a map. */
export type Shapes = ReadonlyMap<number, Shape>;

/** A file with more values than this is a scan that was mistaken for a label map. */
const mostLabels = 300;

function hasGap(profile: Float64Array, voxels: number): boolean {
  let before = 0;
  return profile.some((count) => Math.min((before += count), voxels - before) > voxels / 8 && count === 0);
}

export function measureShapes(map: LabelMap): Shapes {
  const { data, size, affine: m } = map;
  const sums = new Map<number, Record<'voxels' | 'x' | 'xx' | 'y' | 'ends' | 'touching', number>>();
  const profiles = size.map((length) => new Float64Array(length));
  forEachRun(map, ({ label, x, y, z, length }) => {
    if (!sums.has(label) && sums.size < mostLabels)
      sums.set(label, { voxels: 0, x: 0, xx: 0, y: 0, ends: 0, touching: 0 });
    const sum = sums.get(label);
    if (!sum) return;
    const [middle, first] = [x + (length - 1) / 2, (z * size[1] + y) * size[0] + x];
    const right = m[0] * middle + m[1] * y + m[2] * z;
    sum.voxels += length;
    sum.x += length * right;
    sum.xx += length * (right ** 2 + (m[0] * length) ** 2 / 12);
    sum.y += length * (m[4] * middle + m[5] * y + m[6] * z);
    sum.ends += 2;
    sum.touching += +(x > 0 && data[first - 1] > 0) + +(x + length < size[0] && data[first + length] > 0);
    if (label !== kidneys) return;
    for (let i = x; i < x + length; i++) profiles[0][i]++;
    profiles[1][y] += length;
    profiles[2][z] += length;
  });
  return new Map(
    [...sums].map(([label, { voxels, x, xx, y, ends, touching }]) => [
      label,
      {
        voxels,
        rightMm: x / voxels,
        frontMm: y / voxels,
        spreadMm: Math.sqrt(Math.max(0, xx / voxels - (x / voxels) ** 2)),
        isEmbedded: touching > ends / 2,
        isPair: label === kidneys && profiles.some((profile) => hasGap(profile, voxels)),
      },
    ]),
  );
}

/** Whether the labels that a map holds have the sizes and places of those four organs. */
function isAbdomen(shapes: Shapes): boolean {
  const [big, pair, left, gland] = [liver, kidneys, spleen, pancreas].map((label) => shapes.get(label));
  const all = [...shapes.values()];
  const rules = [
    all.every(({ isEmbedded }) => !isEmbedded),
    !big || all.every(({ voxels }) => voxels <= big.voxels),
    !big || [left, gland].every((other) => !other || other.rightMm < big.rightMm),
    !left || !gland || left.rightMm < gland.rightMm,
  ];
  if (pair?.isPair) {
    // From the midline: the left kidney lies at about −1, and the right at 1.
    const across = ({ rightMm }: Shape) => (rightMm - pair.rightMm) / pair.spreadMm;
    rules.push(
      !big || across(big) > 0,
      !left || across(left) < -0.8,
      !gland || (across(gland) > -1 && across(gland) < 0.5 && gland.frontMm > pair.frontMm),
      // Rules out the aorta, which is narrower than a pancreas, and the stomach, which is larger.
      !gland || (gland.spreadMm > pair.spreadMm / 5 && gland.voxels < 0.6 * pair.voxels),
    );
  }
  return rules.every(Boolean);
}

export const labelsAmong = (maps: readonly Shapes[]): number[] =>
  [...new Set(maps.flatMap((shapes) => [...shapes.keys()]))].sort((a, b) => a - b);

/**
 * Most data sets count from 1, so the numbers prove little. The cohort must have paired kidneys and a spleen,
 * every map must look like an abdomen, and none may lack more than one organ (as after surgery).
 */
export function showsAbdomenNumbering(maps: readonly Shapes[]): boolean {
  const held = labelsAmong(maps);
  const withKidneys = maps.flatMap((shapes) => shapes.get(kidneys) ?? []);
  return (
    held.every((label) => label in abdomenNames) &&
    held.includes(spleen) &&
    2 * withKidneys.filter(({ isPair }) => isPair).length >= Math.max(1, withKidneys.length) &&
    maps.every(
      (shapes) => shapes.size === 0 || (shapes.size >= Math.max(2, held.length - 1) && isAbdomen(shapes)),
    )
  );
}

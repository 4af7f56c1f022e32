import {
  type Grid,
  type LabelMap,
  type Volume,
  type WorldPoint,
  applyAffine,
  invertAffine,
  labelMapOn,
  spacingMm,
  voxelCount,
} from '@tomokit/volume';
import { checkGrid, checkList, checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { scanField } from './sac/cube.js';
import { fillSac, voxelsInside } from './sac/fill.js';
import { type Lumen, findLumen } from './sac/lumen.js';
import { type Cut, cutNeck } from './sac/neck.js';
import { readEdge } from './sac/edge.js';
import { spansOf } from './sac/spans.js';
import { between, sum } from './sac/vectors.js';
import { clearOfWall, viewFrom } from './sac/view.js';
import { type Wall, findWall } from './sac/wall.js';
import type { Span } from './span.js';

/** Where a sac is, roughly: a detection, or a two-point annotation. The two points are used if there are both. */
export type SacSeed =
  { readonly centre: WorldPoint } | { readonly neck: WorldPoint; readonly dome: WorldPoint };

/** An aneurysm's sac, apart from its parent artery. */
export interface Sac {
  /** The longest straight line between two points of its wall. */
  readonly maxDiameter: Span;
  /** The longest straight line across its neck. */
  readonly neck: Span;
  /** From the middle of the neck to the farthest point of the dome. */
  readonly height: Span;
  /** Finer than the scan's voxels, so not exactly their volume. */
  readonly volumeMm3: number;
  /** Indices into the scan's data, rising. */
  readonly voxels: Int32Array;
  readonly reason?: undefined;
}

/** Why no sac was outlined. */
export interface NoSac {
  readonly reason: string;
}

/** Tell the two apart by `reason`. */
export type SacMeasurement = Sac | NoSac;

const reasons = {
  outside: 'the point is outside the scan',
  coarse: 'the voxels are too large for it',
  noBlood: 'nothing there is clearly brighter than the tissue',
  noArtery: 'it joins no artery that can be seen',
  noNeck: 'no neck sets it apart from the artery',
  cutOff: 'the edge of the scan cuts it',
};

/** The neck has at least this share of the cost of all openings. A piece of artery has two alike. */
const leastNeckShare = 2 / 3;
/** The most that the openings may cost for the root of the wall's area. A bend or a fork costs more. */
const mostOpenness = 2.7;
/** A sac spans at least this many of the scan's longest steps. */
const leastSteps = 2;

function pointsOf(seed: SacSeed): WorldPoint[] {
  const { centre, neck, dome } = (seed ?? {}) as Partial<Record<string, WorldPoint>>;
  const points = neck && dome ? [neck, dome] : [centre];
  if (points.every((point) => point?.length === 3 && point.every(Number.isFinite)))
    return points as WorldPoint[];
  throw wrongArgument(seed, 'the seed', '{ centre } or { neck, dome }, each three finite numbers');
}

function findCut(lumen: Lumen, wall: Wall, [first, dome]: WorldPoint[]): Cut | undefined {
  function cutFrom(points: WorldPoint[]): Cut | undefined {
    const viewpoints = points.map((point) => clearOfWall(lumen, wall, point)).filter((point) => !!point);
    return viewpoints.length > 0 ? cutNeck(wall, viewFrom(lumen, wall, viewpoints)) : undefined;
  }
  if (dome) return cutFrom([0.25, 0.45, 0.65].map((share) => between(first, dome, share)));
  // One point sees too little of a long sac, so a first cut gives the axis to look from.
  const rough = cutFrom([first]);
  if (!rough?.openings.length) return rough;
  const { ends } = spansOf(wall, rough, { blurMm: 0, outwardsMm: 0 }).height;
  return cutFrom([first, ...[0.3, 0.6].map((share) => between(...ends, share))]) ?? rough;
}

function hasNeck({ openings }: Cut, areaMm2: number): boolean {
  const [neck] = openings;
  const cost = sum(openings, (opening) => opening.cost);
  return (
    neck.curvature < 0 && neck.cost >= leastNeckShare * cost && cost <= mostOpenness * Math.sqrt(areaMm2)
  );
}

/**
 * Outlines and measures the sac at a seed, on an angiogram in which blood is bright, such as a TOF-MRA. The seed
 * only says where to look: no length comes from it. Where there is no sac with a neck, it gives the reason.
 */
export function measureSac(scan: Volume, seed: SacSeed): SacMeasurement {
  checkVolume(scan, 'the scan');
  const points = pointsOf(seed);
  const centre = between(points[0], points[1] ?? points[0], 0.5);
  const voxel = applyAffine(invertAffine(scan.affine), centre);
  if (!voxel.every((at, axis) => at >= -0.5 && at <= scan.size[axis] - 0.5))
    return { reason: reasons.outside };

  const field = scanField(scan);
  const lumen = findLumen(field, centre);
  if (!lumen) return { reason: reasons.noBlood };
  const wall = findWall(lumen);
  const cut = findCut(lumen, wall, points);
  if (!cut) return { reason: reasons.noNeck };
  if (cut.openings.length === 0) return { reason: reasons.noArtery };

  const patches = wall.patches.filter((_, i) => cut.isSac[i]);
  const edge = readEdge(field, patches);
  const { volumeMm3, inside } = fillSac(lumen, wall, cut.isSac, edge.outwardsMm);
  const voxels = voxelsInside(scan, patches, inside);
  if (!voxels) return { reason: reasons.cutOff };
  const areaMm2 = sum(patches, (patch) => patch.areaMm2);
  if (!hasNeck(cut, areaMm2)) return { reason: reasons.noNeck };
  const spans = spansOf(wall, cut, edge);
  if (voxels.length === 0 || spans.maxDiameter.lengthMm < leastSteps * Math.max(...spacingMm(scan.affine)))
    return { reason: reasons.coarse };
  return { ...spans, volumeMm3, voxels };
}

/** The sacs on the grid of the scan that they were measured on. Label n is `sacs[n - 1]`; an earlier one wins. */
export function sacLabelMap(scan: Grid, sacs: readonly SacMeasurement[]): LabelMap {
  checkGrid(scan, 'the scan');
  checkList(sacs, 'the sacs');
  const data = new (sacs.length < 2 ** 8 ? Uint8Array : Int32Array)(voxelCount(scan));
  sacs.forEach((sac, index) => {
    if (sac.reason === undefined) for (const voxel of sac.voxels) data[voxel] ||= index + 1;
  });
  return labelMapOn(scan, data);
}

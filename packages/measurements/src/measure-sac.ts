import {
  type Grid,
  type LabelMap,
  type Volume,
  type WorldPoint,
  applyAffine,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  spacingMm,
  voxelCount,
} from '@tomokit/volume';
import { checkGrid, checkList, checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { readEdge } from './sac/edge.js';
import { scanField } from './sac/field.js';
import { fillSac, voxelsInside } from './sac/fill.js';
import { frameAt } from './sac/frame.js';
import { hasNeck } from './sac/has-neck.js';
import { findLumen } from './sac/lumen.js';
import { cutNeck } from './sac/neck.js';
import { readSac } from './sac/reading.js';
import { between } from './sac/vectors.js';
import { clearOfWall, viewFrom } from './sac/view.js';
import { findWall } from './sac/wall.js';
import { type Span, spanOf } from './span.js';

/** Roughly where a sac is, in RAS mm: a centre, or its neck and dome. If both are given, the pair is used. */
export type SacSeed =
  { readonly centre: WorldPoint } | { readonly neck: WorldPoint; readonly dome: WorldPoint };

/** The measurements and voxels of an aneurysm's sac, without its parent artery. */
export interface Sac {
  /** The longest straight line between two points of its wall. */
  readonly maxDiameter: Span;
  /** The longest straight line across its neck. */
  readonly neck: Span;
  /** From the middle of the neck to the farthest point of the dome. */
  readonly height: Span;
  /** The volume, measured on a grid of its own, so not exactly the volume of `voxels`. */
  readonly volumeMm3: number;
  /** The sac's voxels, as ascending indices into the scan's data. */
  readonly voxels: Int32Array;
  readonly reason?: undefined;
}

/** Why no sac was outlined. */
export interface NoSac {
  readonly reason: string;
}

/** A measured sac, or why there is none. `reason` is undefined if it was measured. */
export type SacMeasurement = Sac | NoSac;

const reasons = {
  outside: 'the point is outside the scan',
  coarse: 'the voxels are too large for it',
  noBlood: 'nothing there is clearly brighter than the tissue',
  noArtery: 'it joins no artery that can be seen',
  noNeck: 'no neck sets it apart from the artery',
  unsure: 'its neck could lie in two places',
  cutOff: 'the edge of the scan cuts it',
};

/** The most that the diameter may differ between the sacs cut at 25% and at 75% of the votes. */
const mostDoubtMm = 1.5;
/**
 * The vote threshold for the diameter. It is under 0.5 because, where no sharp crease fixes the neck line,
 * the sac flares out beyond that line, and the diameter may end there.
 */
const footVotes = 0.38;
/** The least diameter of a sac, in multiples of the scan's largest voxel spacing. */
const leastSteps = 2;

function pointsOf(seed: SacSeed): WorldPoint[] {
  const { centre, neck, dome } = (seed ?? {}) as Partial<Record<string, WorldPoint>>;
  const points = neck && dome ? [neck, dome] : [centre];
  if (points.every((point) => point?.length === 3 && point.every(Number.isFinite)))
    return points as WorldPoint[];
  throw wrongArgument(seed, 'the seed', '{ centre } or { neck, dome }, each three finite numbers');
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

  const toWorld = frameAt(scan, centre);
  const toFrame = invertAffine(toWorld);
  const field = scanField(scan, toWorld);
  const lumen = findLumen(field);
  if (!lumen) return { reason: reasons.noBlood };
  const wall = findWall(lumen);
  const viewpoints = (
    points[1] ? [0.25, 0.45, 0.65].map((share) => between(points[0], points[1], share)) : points
  )
    .map((point) => clearOfWall(lumen, wall, applyAffine(toFrame, point)))
    .filter((point) => !!point);
  if (viewpoints.length === 0) return { reason: reasons.noNeck };
  const view = viewFrom(lumen, wall, viewpoints);
  const votes = cutNeck(wall, view);
  if (!votes?.some((own) => own > 0.5)) return { reason: reasons.noNeck };

  const patches = wall.patches.filter((_, i) => votes[i] > 0.5);
  const edge = readEdge(field, patches);
  const reading = readSac(wall, votes, 0.5, edge);
  if (!reading) return { reason: reasons.noArtery };
  const { volumeMm3, inside } = fillSac(lumen, wall, reading.isSac, edge.outwardsMm);
  const voxels = voxelsInside(
    { size: scan.size, affine: multiplyAffines(toFrame, scan.affine) },
    patches,
    inside,
  );
  if (!voxels) return { reason: reasons.cutOff };
  if (!hasNeck(wall, view, reading)) return { reason: reasons.noNeck };
  const { neck, height } = reading;
  const { maxDiameter } = readSac(wall, votes, footVotes, edge) ?? reading;
  if (voxels.length === 0 || maxDiameter.lengthMm < leastSteps * Math.max(...spacingMm(scan.affine)))
    return { reason: reasons.coarse };
  const [looseMm, tightMm] = [0.25, 0.75].map(
    (least) => readSac(wall, votes, least, edge)?.maxDiameter.lengthMm ?? NaN,
  );
  if (!(looseMm - tightMm <= mostDoubtMm)) return { reason: reasons.unsure };
  const inWorld = ({ ends }: Span): Span =>
    spanOf(applyAffine(toWorld, ends[0]), applyAffine(toWorld, ends[1]));
  return {
    maxDiameter: inWorld(maxDiameter),
    neck: inWorld(neck),
    height: inWorld(height),
    volumeMm3,
    voxels,
  };
}

/** A label map of sacs on the scan that they were measured on. Label n is `sacs[n - 1]`; lower labels win. */
export function sacLabelMap(scan: Grid, sacs: readonly SacMeasurement[]): LabelMap {
  checkGrid(scan, 'the scan');
  checkList(sacs, 'the sacs');
  const data = new (sacs.length < 2 ** 8 ? Uint8Array : Int32Array)(voxelCount(scan));
  sacs.forEach((sac, index) => {
    if (sac.reason === undefined) for (const voxel of sac.voxels) data[voxel] ||= index + 1;
  });
  return labelMapOn(scan, data);
}

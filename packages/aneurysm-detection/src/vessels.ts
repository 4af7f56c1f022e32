import { type Vec3, type Volume, perAxis, spacingMm } from '@tomokit/volume';
import { type Levels, goldenIndex } from './levels.js';

/** Radii of probe spheres. An artery crosses a wider sphere centred on it in two opposite spots. */
const radiiMm = [3, 5, 8];
const directionCount = 160;
/** A sheet, such as fat or the fluid in a sulcus, cuts a sphere in a ring, and a mass fills much of it. */
const mostBrightShare = 0.25;
/** The least mean cosine between the bright directions and their axis, taken either way. A ring has 0.64. */
const leastAlignment = 0.8;
/** Thresholds to try, as shares of the way from tissue to large arteries. Fat may dominate at the lower. */
const brightLevels = [0.4, 0.9];
/** A structure ends at this share of the way from tissue to its own value. */
const wallLevel = 0.3;
/** A point with this much of the smallest sphere bright is inside a mass. */
const massShare = 0.4;
const [pointCount, mostTries] = [300, 2 ** 21];

/** Spread evenly over a sphere, along a spiral. */
function spreadDirections(): Vec3[] {
  return Array.from({ length: directionCount }, (_, i) => {
    const z = 1 - (2 * i + 1) / directionCount;
    const [level, angle] = [Math.sqrt(1 - z * z), i * Math.PI * (3 - Math.sqrt(5))];
    return [level * Math.cos(angle), level * Math.sin(angle), z];
  });
}

const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function liesAlongOneAxis(directions: readonly Vec3[]): boolean {
  if (directions.length > mostBrightShare * directionCount) return false;
  return directions.some((axis) => {
    let [sum, least] = [0, 1];
    for (const direction of directions) {
      sum += Math.abs(dot(axis, direction));
      least = Math.min(least, dot(axis, direction));
    }
    return least < -0.5 && sum >= leastAlignment * directions.length;
  });
}

/** Whether at least this share of the bright voxels lie in tubes, as blood does and fat or tumours do not. */
export function isTubular(
  { data, size, affine }: Volume,
  { tissue, artery }: Levels,
  leastShare: number,
): boolean {
  const spacing = spacingMm(affine);
  const directions = spreadDirections();

  /** Whether the ray from a voxel stays at or above `level` for `mm`. */
  function leadsOn(voxel: Vec3, direction: Vec3, mm: number, level: number): boolean {
    for (const part of [1, 0.75, 0.5, 0.25]) {
      let index = 0;
      for (let axis = 2; axis >= 0; axis--) {
        const at = Math.round(voxel[axis] + (part * mm * direction[axis]) / spacing[axis]);
        index = index * size[axis] + Math.min(Math.max(at, 0), size[axis] - 1);
      }
      if (data[index] < level) return false;
    }
    return true;
  }

  function shareFrom(bright: number): number {
    let [points, counted, tubular] = [0, 0, 0];
    for (let n = 0; n < Math.min(mostTries, data.length) && points < pointCount; n++) {
      const index = goldenIndex(n, data.length);
      if (data[index] < bright) continue;
      points++;
      const voxel = perAxis((axis) => Math.floor(index / [1, size[0], size[0] * size[1]][axis]) % size[axis]);
      const wall = tissue + wallLevel * (Math.min(data[index], artery) - tissue);
      const brightWays = (mm: number) => directions.filter((way) => leadsOn(voxel, way, mm, wall));
      const isTube = radiiMm.some((mm) => liesAlongOneAxis(brightWays(mm)));
      tubular += Number(isTube);
      // A giant aneurysm may outweigh all the arteries, so a mass counts neither way.
      counted += Number(isTube || brightWays(radiiMm[0]).length < massShare * directionCount);
    }
    return tubular / Math.max(counted, pointCount / 10);
  }

  return brightLevels.some((level) => shareFrom(tissue + level * (artery - tissue)) >= leastShare);
}

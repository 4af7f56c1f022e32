import { type Vec3, type Volume, perAxis, spacingMm } from '@tomokit/volume';
import { type Ray, castRay } from './skull-rays.js';
import { airLevel } from './survey.js';

const raysPerSlice = 72;
/** The skull must ring the head over this height. The skull base alone is not enough: stripped scans keep it. */
const bandMm = 50;
/** A skull is there if this share of the rays cross one. */
const enoughSkull = 0.6;
/** Rays that start in tissue and find no skull are left out of the count, up to this share of all. */
const mostExcused = 0.35;

/** One of the four faces round the head. */
export interface Side {
  readonly axis: 0 | 1;
  /** The index of its voxels on that axis. */
  readonly index: number;
}

export interface Skull {
  /** Whether a skull rings the head. */
  readonly found: boolean;
  /** Whether it also closes over the top, as it does not in a slab. */
  readonly hasCrown: boolean;
  /** The faces of the grid that cut through only the scalp, and so are treated as the skin. */
  readonly grazedSides: Side[];
}

/** The middle of the tissue in an axial slice, if it has any. */
function sliceCentre({ data, size: [width, height] }: Volume<Float32Array>, z: number): Vec3 | undefined {
  let [sumX, sumY, count] = [0, 0, 0];
  for (let y = 0, i = z * width * height; y < height; y++)
    for (let x = 0; x < width; x++) {
      if (data[i++] <= airLevel) continue;
      sumX += x;
      sumY += y;
      count++;
    }
  return count > 0 ? [sumX / count, sumY / count, z] : undefined;
}

function around(count: number, rise: number): Vec3[] {
  const level = Math.sqrt(1 - rise ** 2);
  return Array.from({ length: count }, (_, ray) => {
    const angle = (2 * Math.PI * ray) / count;
    return [level * Math.cos(angle), level * Math.sin(angle), rise];
  });
}

function skullShare(rays: Ray[], excusable = mostExcused): number {
  const telling = rays.filter((ray) => ray.fromAir || ray.crossesSkull).length;
  return rays.filter((ray) => ray.crossesSkull).length / Math.max(1, telling, (1 - excusable) * rays.length);
}

function isGrazed(survey: Volume<Float32Array>, { axis, index }: Side): boolean {
  const outward = perAxis((along) => (along !== axis ? 0 : index === 0 ? -1 : 1));
  const middle = survey.size[axis] >> 1;
  const rays: Ray[] = [];
  for (let z = 0; z < survey.size[2]; z += 4)
    for (let across = 0; across < survey.size[1 - axis]; across += 4)
      rays.push(castRay(survey, axis === 0 ? [middle, across, z] : [across, middle, z], outward));
  return (
    skullShare(
      rays.filter((ray) => !ray.fromAir),
      0,
    ) > 0.5
  );
}

/** Looks for a skull in the output of `surveyScan`, whose axes must be closest to RAS. */
export function findSkull(survey: Volume<Float32Array>): Skull {
  const cast = (target: Vec3, directions: Vec3[]): Ray[] =>
    directions.map((outward) => castRay(survey, target, outward));
  const centres = Array.from({ length: survey.size[2] }, (_, z) => sliceCentre(survey, z)).filter(
    (centre) => centre !== undefined,
  );
  if (centres.length === 0) return { found: false, hasCrown: false, grazedSides: [] };
  const slices = centres.map((centre) => cast(centre, around(raysPerSlice, 0)));
  const band = Math.min(slices.length, Math.ceil(bandMm / spacingMm(survey.affine)[2]));
  const shares = Array.from({ length: slices.length - band + 1 }, (_, z) =>
    skullShare(slices.slice(z, z + band).flat()),
  );
  const best = Math.max(...shares);
  const upwards = [0.9, 0.95, 0.99].flatMap((rise) => around(24, rise));
  const sides = ([0, 1] as const).flatMap((axis) =>
    [0, survey.size[axis] - 1].map((index) => ({ axis, index })),
  );
  return {
    found: best >= enoughSkull,
    hasCrown: skullShare(cast(centres[shares.indexOf(best)], upwards)) >= enoughSkull,
    grazedSides: sides.filter((side) => isGrazed(survey, side)),
  };
}

// Grafts many aneurysms onto one angiogram, for the checks of detection.
import { sphereFromPoints } from '@tomokit/annotations';
import { graftAneurysm } from '@tomokit/phantoms';
import { stripSkull } from '@tomokit/skullstrip';
import {
  applyAffine,
  cropVolume,
  distanceBetween,
  isTomokitError,
  labelMapOn,
  perAxis,
  percentiles,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import { shuffle } from '@tomokit/volume/internal';

const apartMm = 15;
/** A graft is grown in a box that reaches this far, as a whole scan would be slow. */
const reachMm = 11;

const indexOf = ([x, y, z], { size }) => x + size[0] * (y + size[1] * z);
const voxelOf = (index, { size }) =>
  perAxis((axis) => Math.floor(index / [1, size[0], size[0] * size[1]][axis]) % size[axis]);

/** Adds a graft near a voxel, in place. Gives its sphere, if there is room. */
function graftNear(voxel, scan, level, random, { diameterMm, signal = 1 }) {
  const reach = spacingMm(scan.affine).map((mm) => Math.ceil(reachMm / mm));
  const start = perAxis((axis) => voxel[axis] - reach[axis]);
  const size = perAxis((axis) => 2 * reach[axis] + 1);
  if (start.some((first, axis) => first < 0 || first + size[axis] > scan.size[axis])) return undefined;
  const box = cropVolume(scan, { start, size });
  const arteries = labelMapOn(
    box,
    Uint8Array.from(box.data, (value) => value > level),
  );
  try {
    const { grafted, neck, dome } = graftAneurysm(box, random, { diameterMm, arteries });
    grafted.data.forEach((value, i) => {
      const place = voxelOf(i, box).map((index, axis) => index + start[axis]);
      scan.data[indexOf(place, scan)] += signal * (value - box.data[i]);
    });
    return sphereFromPoints(neck, dome);
  } catch (error) {
    if (isTomokitError(error)) return undefined;
    throw error;
  }
}

/**
 * A copy of the scan with a graft for each of `kinds`, as far as there is room, and their spheres. A kind has a
 * `diameterMm`, and perhaps a share of the usual `signal`. Arteries are what exceeds `arteryShare` of the
 * brightest ones, where `isAllowed` for a point.
 */
export async function addGrafts(original, random, { kinds, arteryShare, isAllowed = () => true }) {
  const scan = volumeOn(original, original.data.slice());
  const { data } = (await stripSkull(scan)).stripped;
  const level = arteryShare * percentiles(data, [99.99])[0];
  const bright = [];
  for (let i = 0; i < data.length; i++) if (data[i] > level) bright.push(i);
  const grafts = [];
  for (const index of shuffle(random, bright).slice(0, 50 * kinds.length)) {
    const voxel = voxelOf(index, scan);
    const point = applyAffine(scan.affine, voxel);
    if (!isAllowed(point) || grafts.some(({ centre }) => distanceBetween(centre, point) < apartMm)) continue;
    const graft = graftNear(voxel, scan, level, random, kinds[grafts.length]);
    if (graft && grafts.push(graft) === kinds.length) break;
  }
  return { scan, grafts };
}

/** The ADAM challenge's rule: a detection lies within the aneurysm's radius. */
export const hits = (detection, graft) => distanceBetween(detection.centre, graft.centre) <= graft.radiusMm;

export const countFound = (grafts, detections) =>
  grafts.filter((graft) => detections.some((detection) => hits(detection, graft))).length;

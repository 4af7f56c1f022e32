// The aneurysms that training adds: those of @tomokit/phantoms, and real ones moved to other places.
import { sphereFromPoints } from '@tomokit/annotations';
import { graftAneurysm } from '@tomokit/phantoms';
import {
  applyAffine,
  distanceBetween,
  drawIndex,
  drawUniform,
  invertAffine,
  isTomokitError,
  labelMapOn,
  perAxis,
  spacingMm,
} from '@tomokit/volume';
import { advance, dot, drawAcross, forEachNear, sac, unit, voxelAt } from './mask-voxels.js';

const apartMm = 4;
/** The largest diameter overstates a long sac, whose sphere would then take in its parent. */
export const labelledShare = 0.85;
/** From this size a graft in a mask may be a real sac's copy. */
const leastCopyMm = 2.6;

/** Half are under 3 mm, which are the slowest to learn. Under 1.7 mm, a rendered sac is as faint as a stump. */
function drawDiameter(random) {
  const kind = random();
  const [low, high] = kind < 0.5 ? [1.7, 3] : kind < 0.965 ? [3, 8] : [8, 20];
  return low * (high / low) ** random();
}

/** Three directions at right angles, the first from neck to dome. */
function drawFrame({ neck, dome }, random) {
  const axis = unit(advance(dome, neck, -1));
  const across = drawAcross(random, axis);
  return [axis, across, drawAcross(random, axis, across)];
}

/** A copy of the mask with the donor's sac, turned and stretched, in place of a drawn one; nothing if it is buried. */
function copySac(mask, site, donor, random) {
  const [from, to] = [drawFrame(donor, random), drawFrame(site, random)];
  const lengthMm = distanceBetween(site.neck, site.dome);
  const scale = lengthMm / (1.7 * donor.radiusMm);
  const scales = perAxis(() => scale * drawUniform(random, 0.75, 1.25));
  // A drawn neck is sunk into its parent, and a real one lies on the wall.
  const neck = advance(site.neck, to[0], 0.1 * Math.min(lengthMm, 5));
  const [grafted, toDonor] = [labelMapOn(mask, mask.data.slice()), invertAffine(donor.mask.affine)];
  const [middle, [voxelMm]] = [applyAffine(invertAffine(mask.affine), site.centre), spacingMm(mask.affine)];
  let [sum, added, buried] = [[0, 0, 0], 0, 0];
  forEachNear(mask, middle, lengthMm / voxelMm, (voxel, position) => {
    const offset = advance(applyAffine(mask.affine, position), neck, -1);
    const source = from.reduce(
      (point, way, n) => advance(point, way, dot(offset, to[n]) / scales[n]),
      donor.neck,
    );
    if (donor.mask.data[voxelAt(donor.mask, applyAffine(toDonor, source))] !== sac) return;
    if (mask.data[voxel]) buried++;
    else [grafted.data[voxel], sum, added] = [sac, advance(sum, position, 1), added + 1];
  });
  const radiusMm = voxelMm * Math.cbrt((3 * added) / (4 * Math.PI));
  if (buried === 0 || buried > added / 2 || radiusMm < 1) return undefined;
  return {
    grafted,
    centre: applyAffine(mask.affine, advance([0, 0, 0], sum, 1 / added)),
    radiusMm: 1.15 * radiusMm,
  };
}

/** A mask or scan with those of `count` sacs that find room away from the `taken` spheres, and their own spheres. */
export function graftSacs(target, random, { count, taken = [], arteries, donors = [] }) {
  const spheres = [];
  for (const diameterMm of Array.from({ length: count }, () => drawDiameter(random)).sort((a, b) => b - a)) {
    try {
      const shape = random() < (diameterMm < 3 ? 0.45 : 0.8) ? 'irregular' : 'round';
      const site = graftAneurysm(target, random, { diameterMm, shape, arteries });
      const sphere = sphereFromPoints(site.neck, site.dome);
      const gapTo = ({ centre, radiusMm }) =>
        distanceBetween(centre, sphere.centre) - radiusMm - sphere.radiusMm;
      if ([...taken, ...spheres].some((other) => gapTo(other) < apartMm)) continue;
      const isCopy = donors.length > 0 && diameterMm > leastCopyMm && diameterMm < 9 && random() < 0.6;
      const copy = isCopy
        ? copySac(target, site, donors[drawIndex(random, donors.length)], random)
        : undefined;
      const { grafted, centre, radiusMm } = copy ?? site;
      target = grafted;
      spheres.push({ centre, radiusMm });
    } catch (error) {
      if (!isTomokitError(error)) throw error;
    }
  }
  return { grafted: target, spheres };
}

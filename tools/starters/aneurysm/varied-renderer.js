// Grafts and renders artery masks as unlike one another as scanners make them.
import { sphereFromPoints } from '@tomokit/annotations';
import { drawVariedMraLook, graftAneurysm, renderArteries } from '@tomokit/phantoms';
import {
  applyAffine,
  distanceBetween,
  drawUniform,
  isTomokitError,
  perAxis,
  volumeOn,
} from '@tomokit/volume';

const apartMm = 6;
const realTissueShare = 0.4;
/** Below this contrast, rendered arteries would be as dim as what is left of the real tissue's. */
const leastContrastOnRealTissue = 3.5;

const middleOf = ({ affine, size }) =>
  applyAffine(
    affine,
    perAxis((axis) => (size[axis] - 1) / 2),
  );

/** 1.5 to 20 mm: a third are under 3 mm, and an eighth over 9 mm. */
export function drawDiameter(random) {
  const kind = random();
  const [low, high] = kind < 1 / 3 ? [1.5, 3] : kind < 7 / 8 ? [3, 9] : [9, 20];
  return low * (high / low) ** random();
}

/** A mask or scan with a sac of each diameter that finds room away from the `taken` spheres, and their points. */
export function graftSacs(target, random, { diametersMm, taken = [], arteries }) {
  const [pairs, spheres] = [[], [...taken]];
  for (const diameterMm of diametersMm) {
    try {
      const shape = random() < 0.75 ? 'irregular' : 'round';
      const { grafted, neck, dome } = graftAneurysm(target, random, { diameterMm, shape, arteries });
      const sphere = sphereFromPoints(neck, dome);
      const gapTo = ({ centre, radiusMm }) =>
        distanceBetween(centre, sphere.centre) - radiusMm - sphere.radiusMm;
      if (spheres.some((other) => gapTo(other) < apartMm)) continue;
      target = grafted;
      pairs.push({ neck, dome });
      spheres.push(sphere);
    } catch (error) {
      if (!isTomokitError(error)) throw error;
    }
  }
  return { grafted: target, pairs };
}

/** Real tissue, moved so that a drawn point near its middle lies in the middle of the mask. */
function placeTissue(tissue, mask, random) {
  const [from, to] = [middleOf(tissue), middleOf(mask)];
  const affine = tissue.affine.slice();
  [15, 40, 10].forEach(
    (mm, axis) => (affine[4 * axis + 3] += to[axis] - from[axis] + drawUniform(random, -mm, mm)),
  );
  return volumeOn({ size: tissue.size, affine }, tissue.data);
}

export function renderVaried(mask, random, realTissue) {
  const look = drawVariedMraLook(random);
  const inPlaneMm = drawUniform(random, 0.38, 0.65);
  const onRealTissue = random() < realTissueShare && look.vesselContrast > leastContrastOnRealTissue;
  return renderArteries(mask, random, {
    look,
    spacingMm: [inPlaneMm, inPlaneMm, drawUniform(random, 0.45, 1)],
    tissue: onRealTissue ? placeTissue(realTissue, mask, random) : undefined,
  });
}

// Renders artery masks with @tomokit/phantoms, as unlike one another as scanners make them.
import { drawVariedMraLook, renderArteries } from '@tomokit/phantoms';
import { applyAffine, drawUniform, perAxis, volumeOn } from '@tomokit/volume';

const realTissueShare = 0.4;
/** Below this contrast, rendered arteries would be as dim as what is left of the real tissue's. */
const leastContrastOnRealTissue = 3.5;

const middleOf = ({ affine, size }) =>
  applyAffine(
    affine,
    perAxis((axis) => (size[axis] - 1) / 2),
  );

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

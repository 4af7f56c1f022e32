// The one real head, cut into a part to train on and a part to test on.
import { stripSkull } from '@tomokit/skullstrip';
import { cropVolume, perAxis, percentiles, spacingMm, toClosestRas, volumeOn } from '@tomokit/volume';

/** Training gets the left half and this much more, so that it has the basilar and anterior cerebral arteries. */
const pastMidlineMm = 7;
/** As tissue under rendered arteries, the head's own are dimmed to this many times brain. */
const brightestTissue = 1.7;
/** A box beside the midline that holds no scalp. */
const coreMm = [55, 110, 70];

/** `scan` for grafts; `tissue`, in which brain is 1, and its `core` for the renderers. */
function describePart(scan, brainLevel, isLeft) {
  const values = Float32Array.from(scan.data, (value) => Math.min(brightestTissue, value / brainLevel));
  const [tissue, spacing] = [volumeOn(scan, values), spacingMm(scan.affine)];
  const size = perAxis((axis) => Math.min(scan.size[axis], Math.round(coreMm[axis] / spacing[axis])));
  const spare = perAxis((axis) => scan.size[axis] - size[axis]);
  const start = [isLeft ? spare[0] : 0, spare[1] >> 1, spare[2] >> 1];
  return { scan, tissue, core: cropVolume(tissue, { start, size }) };
}

/** The left and right parts share no voxel. */
export async function splitHead(original) {
  const head = toClosestRas(original);
  const [width, height, depth] = head.size;
  const [brainLevel] = percentiles((await stripSkull(head)).stripped.data, [50], { above: 0 });
  const cut = Math.round(width / 2 + pastMidlineMm / spacingMm(head.affine)[0]);
  const part = (from, to) =>
    describePart(
      cropVolume(head, { start: [from, 0, 0], size: [to - from, height, depth] }),
      brainLevel,
      from === 0,
    );
  return { left: part(0, cut), right: part(cut, width) };
}

// The one real head, cut into a part to train on and a part to test on.
import { stripSkull } from '@tomokit/skullstrip';
import { cropVolume, percentiles, spacingMm, toClosestRas, volumeOn } from '@tomokit/volume';

/** Training gets the left half and this much more, so that it has the basilar and anterior cerebral arteries. */
const pastMidlineMm = 7;
/** As tissue under rendered arteries, the head's own are dimmed to this many times brain. */
const brightestTissue = 1.7;

/** `scan` for grafts, and `tissue`, in which brain is 1, for the renderers. */
function describePart(scan, brainLevel) {
  const tissue = Float32Array.from(scan.data, (value) => Math.min(brightestTissue, value / brainLevel));
  return { scan, tissue: volumeOn(scan, tissue) };
}

/** The left and right parts share no voxel. */
export async function splitHead(original) {
  const head = toClosestRas(original);
  const [width, height, depth] = head.size;
  const [brainLevel] = percentiles((await stripSkull(head)).stripped.data, [50], { above: 0 });
  const cut = Math.round(width / 2 + pastMidlineMm / spacingMm(head.affine)[0]);
  const part = (from, to) =>
    describePart(cropVolume(head, { start: [from, 0, 0], size: [to - from, height, depth] }), brainLevel);
  return { left: part(0, cut), right: part(cut, width) };
}

// The one real head, cut into a part to train on and a part to test on.
import { stripSkull } from '@tomokit/skullstrip';
import {
  cropVolume,
  drawIndex,
  perAxis,
  percentiles,
  spacingMm,
  toClosestRas,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';

/** Training gets the left half and this much more, so that it has the basilar and anterior cerebral arteries. */
const pastMidlineMm = 7;
/** As tissue under rendered arteries, the head's own are dimmed to this many times brain. */
const brightestTissue = 1.7;
/** A box beside the midline that holds no scalp. */
const coreMm = [55, 110, 70];

/** `scan` and `stripped` for grafts; `tissue`, in which brain is 1, and its `core` for the renderers. */
function describePart([scan, stripped], brainLevel, isLeft) {
  const values = Float32Array.from(scan.data, (value) => Math.min(brightestTissue, value / brainLevel));
  const [tissue, spacing] = [volumeOn(scan, values), spacingMm(scan.affine)];
  const size = perAxis((axis) => Math.min(scan.size[axis], Math.round(coreMm[axis] / spacing[axis])));
  const spare = perAxis((axis) => scan.size[axis] - size[axis]);
  const start = [isLeft ? spare[0] : 0, spare[1] >> 1, spare[2] >> 1];
  return { scan, stripped, tissue, core: cropVolume(tissue, { start, size }) };
}

/** The left and right parts share no voxel. */
export async function splitHead(original) {
  const head = toClosestRas(original);
  const [width, height, depth] = head.size;
  const { stripped } = await stripSkull(head);
  const [brainLevel] = percentiles(stripped.data, [50], { above: 0 });
  const cut = Math.round(width / 2 + pastMidlineMm / spacingMm(head.affine)[0]);
  const part = (from, to) =>
    describePart(
      [head, stripped].map((whole) =>
        cropVolume(whole, { start: [from, 0, 0], size: [to - from, height, depth] }),
      ),
      brainLevel,
      from === 0,
    );
  return { left: part(0, cut), right: part(cut, width) };
}

/** The tissue's values on a grid, from a drawn corner, and reflected to fill it. */
export function tileTissue(tissue, grid, random) {
  const [own, wanted] = [spacingMm(tissue.affine), spacingMm(grid.affine)];
  const [xs, ys, zs] = tissue.size.map((length, axis) => {
    const first = drawIndex(random, 2 * length);
    return Array.from({ length: grid.size[axis] }, (_, i) => {
      const phase = (first + Math.round((i * wanted[axis]) / own[axis])) % (2 * length);
      return Math.min(phase, 2 * length - 1 - phase);
    });
  });
  const values = new Float32Array(voxelCount(grid));
  let i = 0;
  for (const z of zs)
    for (const y of ys)
      for (const x of xs) values[i++] = tissue.data[(z * tissue.size[1] + y) * tissue.size[0] + x];
  return values;
}

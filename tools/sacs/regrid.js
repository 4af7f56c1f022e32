// The same scan in another pose or on another grid, each with its seed.
import { resampleVolume } from '@tomokit/transforms';
import { applyAffine, multiplyAffines, volumeOn } from '@tomokit/volume';
import { drawAcross, drawWay } from '../starters/aneurysm/mask-voxels.js';

/** A drawn rotation about a point. */
function drawTurn(random, centre) {
  const first = drawWay(random);
  const second = drawAcross(random, first);
  const third = first.map(
    (_, i) => first[(i + 1) % 3] * second[(i + 2) % 3] - first[(i + 2) % 3] * second[(i + 1) % 3],
  );
  const rows = [first, second, third].map((row, i) => [
    ...row,
    centre[i] - row.reduce((total, value, axis) => total + value * centre[axis], 0),
  ]);
  return Float64Array.from([...rows.flat(), 0, 0, 0, 1]);
}

export const regrids = {
  /** The head lies another way, and its voxels are interpolated onto the scanner's grid. */
  async turned(scan, seed, random) {
    const turn = drawTurn(random, seed.centre);
    const turned = volumeOn({ size: scan.size, affine: multiplyAffines(turn, scan.affine) }, scan.data);
    return [
      await resampleVolume(turned, { grid: scan, order: 3 }),
      { centre: applyAffine(turn, seed.centre) },
    ];
  },
  resampled: async (scan, seed) => [await resampleVolume(scan, { spacingMm: 0.6 }), seed],
};

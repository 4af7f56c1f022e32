import { percentiles } from '@tomokit/volume';
import { type Cube, blur, sampleCube, side, strides, valueAt } from './cube.js';
import type { Field } from './field.js';
import { directions, onShells } from './frame.js';
import { advance, origin } from './vectors.js';

/** The wall lies at this share of the nearby blood's mean contrast, which is a little under half of its peak. */
const wallShare = 0.58;
/** Vessels dimmer than this share of the sac's contrast are not followed. */
const dimmestShare = 0.5;
/** The first blur hides the voxels and their noise. Sharpening then gives curved walls their size back. */
const [denoiseMm, sharpenMm, sharpening] = [0.33, 0.5, 1.7];
const nearbyMm = 1;
/** Blood must be brighter than tissue by this many of the tissue's standard deviations. */
const leastContrast = 3;

function levelOn(field: Field, radiiMm: number[], percent: number): number {
  const values = onShells(radiiMm, directions(200)).map((point) => field(...point));
  return percentiles(values, [percent])[0];
}

const bloodOf = (field: Field): number => levelOn(field, [0.5, 1, 1.5, 2], 90);

/** The blood's intensity at the origin, and the radius of a ball that holds the sac and its arteries. */
function survey(scan: Field): { blood: number; radiusMm: number } {
  const [blood, tissue] = [bloodOf(scan), levelOn(scan, [6, 10, 14, 18], 35)];
  const reachesMm = directions(200).map((way) => {
    let mm = 1;
    while (mm < 20 && scan(...advance(origin, way, mm)) > tissue + 0.4 * (blood - tissue)) mm += 0.1;
    return mm;
  });
  return { blood, radiusMm: 5.5 + 2 * Math.max(1.5, percentiles(reachesMm, [60])[0]) };
}

/** Slow flow leaves dark holes in a sac. Fills, in place, the holes that blood encloses. */
function fillHoles(values: Float32Array): void {
  const isOutside = new Uint8Array(values.length);
  const queue = new Int32Array(values.length);
  let count = 0;
  function reach(i: number): void {
    if (i < 0 || i >= values.length || isOutside[i] || values[i] > 0) return;
    isOutside[i] = 1;
    queue[count++] = i;
  }
  for (let i = 0; i < strides[2]; i++) reach(i);
  for (let next = 0; next < count; next++)
    for (const stride of strides) {
      reach(queue[next] - stride);
      reach(queue[next] + stride);
    }
  for (let i = 0; i < values.length; i++) if (!isOutside[i] && values[i] <= 0) values[i] = 0.1;
}

/**
 * The lumen round the frame's origin, as a level set: above 0 in blood, and 0 at the wall. Undefined if
 * nothing stands out from the tissue. The threshold is local, since a sac is often dimmer than its artery.
 */
export function findLumen(scan: Field): Cube | undefined {
  const { blood, radiusMm } = survey(scan);
  const stepMm = (2 * radiusMm) / side;
  const contrast = blur(sampleCube(scan, stepMm).values, denoiseMm / stepMm);
  const [dark, tissue, bright] = percentiles(
    Float32Array.from({ length: contrast.length / 11 }, (_, i) => contrast[11 * i]),
    [15, 45, 75],
  );
  // Bone or air widens the tissue's distribution on one side, and vessels on the other: take the narrower.
  const deviation = Math.min(tissue - dark, bright - tissue);
  const noise = deviation / (blood - tissue);
  const excess = bloodOf((x, y, z) => valueAt({ stepMm, values: contrast }, x, y, z)) - tissue;
  // The second test is for a flat image, whose only contrast is rounding.
  if (!(blood > tissue && excess > Math.max(leastContrast * deviation, 1e-4 * Math.abs(tissue))))
    return undefined;

  // blur(c³) / blur(c²) is a local mean of the contrast c, weighted so that only blood counts.
  const [squares, cubes, values] = [0, 1, 2].map(() => new Float32Array(contrast.length));
  for (let i = 0; i < contrast.length; i++) {
    contrast[i] = (contrast[i] - tissue) / (blood - tissue);
    const above = Math.max(0, contrast[i]);
    squares[i] = above * above + 1e-3;
    cubes[i] = above * above * above;
  }
  const wide = blur(contrast, sharpenMm / stepMm);
  const [weights, weighted] = [blur(squares, nearbyMm / stepMm), blur(cubes, nearbyMm / stepMm)];
  const dimmest = Math.max(dimmestShare, Math.min(1, (3 * noise) / wallShare));
  for (let i = 0; i < values.length; i++) {
    const sharp = contrast[i] + sharpening * (contrast[i] - wide[i]);
    values[i] = sharp / Math.max(dimmest, weighted[i] / weights[i]) - wallShare;
  }
  fillHoles(values);
  return { stepMm, values };
}

import { type Vec3, percentiles } from '@tomokit/volume';
import { type Cube, type Field, blur, cubeField, sampleCube, side, strides } from './cube.js';
import { advance } from './vectors.js';

/** The blood round a point. */
export interface Lumen extends Cube {
  /** Above 0 in blood, and 0 at the wall. */
  readonly values: Float32Array;
  readonly at: Field;
}

/** The wall lies at this share of the nearby blood's mean contrast, which is a little under half of its peak. */
const wallShare = 0.58;
/** Vessels dimmer than this share of the sac's contrast are not followed. */
const dimmestShare = 0.5;
/** Blood stands this many deviations of tissue above it. */
const leastContrast = 3;
const [denoiseMm, sharpenMm, nearbyMm] = [0.25, 0.5, 1];
const sharpening = 1.5;

/** Directions spread evenly, on a Fibonacci spiral. */
function directions(count: number): Vec3[] {
  return Array.from({ length: count }, (_, i) => {
    const [z, angle] = [1 - (2 * i + 1) / count, i * Math.PI * (3 - Math.sqrt(5))];
    return [Math.sqrt(1 - z * z) * Math.cos(angle), Math.sqrt(1 - z * z) * Math.sin(angle), z];
  });
}

/** The blood's brightness at the seed, and a cube that holds what is bright there with its arteries. */
function survey(scan: Field, centre: Vec3): { blood: number; cube: Cube } {
  const ways = directions(100);
  const onShells = (radiiMm: number[], percent: number): number =>
    percentiles(
      radiiMm.flatMap((mm) => ways.map((way) => scan(advance(centre, way, mm)))),
      [percent],
    )[0];
  const [blood, tissue] = [onShells([0.5, 1, 1.5, 2], 90), onShells([6, 12, 18, 24], 35)];
  const reachesMm = ways.map((way) => {
    let mm = 1;
    while (mm < 20 && scan(advance(centre, way, mm)) > tissue + 0.4 * (blood - tissue)) mm += 0.25;
    return mm;
  });
  const radiusMm = 6 + 2.2 * Math.max(1.5, percentiles(reachesMm, [60])[0]);
  return { blood, cube: { centre, stepMm: (2 * radiusMm) / side } };
}

/** Slow flow leaves dark holes in a sac. Fills, in place, those that blood encloses. */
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

/** Undefined if nothing stands out from the tissue. The threshold is local: a sac is often dimmer than its artery. */
export function findLumen(scan: Field, centre: Vec3): Lumen | undefined {
  const { blood, cube } = survey(scan, centre);
  const smooth = blur(cube, sampleCube(cube, scan), denoiseMm);
  const [dark, tissue, bright] = percentiles(
    smooth.filter((_, i) => i % 37 === 0),
    [15, 45, 75],
  );
  // Bone or air widens one side of the tissue's values, and vessels the other.
  const deviation = Math.min(tissue - dark, bright - tissue);
  const noise = deviation / (blood - tissue);
  // The second test is for a flat image, whose only contrast is rounding.
  if (!(blood - tissue > Math.max(leastContrast * deviation, 1e-4 * Math.abs(tissue)))) return undefined;

  const contrast = smooth.map((value) => (value - tissue) / (blood - tissue));
  const wide = blur(cube, contrast, sharpenMm);
  // The ratio of these is a mean of the contrast in which only blood has weight.
  const squares = contrast.map((value) => (value > 0 ? value * value : 0) + 1e-3);
  const cubes = contrast.map((value) => (value > 0 ? value * value * value : 0));
  const [weights, weighted] = [blur(cube, squares, nearbyMm), blur(cube, cubes, nearbyMm)];
  const dimmest = Math.max(dimmestShare, Math.min(1, (3 * noise) / wallShare));
  const values = contrast.map(
    (value, i) =>
      (value + sharpening * (value - wide[i])) / Math.max(dimmest, weighted[i] / weights[i]) - wallShare,
  );
  fillHoles(values);
  return { ...cube, values, at: cubeField(cube, values) };
}

/** How far blood reaches from a point in a direction, up to a limit. */
export function reachMm(lumen: Lumen, from: Vec3, way: Vec3, limitMm: number): number {
  let mm = lumen.stepMm;
  while (mm < limitMm && lumen.at(advance(from, way, mm)) > 0) mm += lumen.stepMm / 2;
  return mm;
}

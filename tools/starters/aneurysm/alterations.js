// What labs and scanners do to an angiogram before it is handed on.
import {
  drawUniform,
  perAxis,
  percentiles,
  scalingAffine,
  multiplyAffines,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';

/** Adds to each voxel `change(its value, its two neighbours')`, along each axis in turn. */
function alongAxes(scan, change) {
  let [values, next] = [new Float32Array(scan.data), new Float32Array(scan.data.length)];
  for (let axis = 0, stride = 1; axis < 3; stride *= scan.size[axis++]) {
    const line = stride * scan.size[axis];
    for (let start = 0; start < values.length; start += line)
      for (let i = start, end = start + line; i < end; i++) {
        const before = values[i - stride >= start ? i - stride : i];
        next[i] = values[i] + change(values[i], before, values[i + stride < end ? i + stride : i]);
      }
    [values, next] = [next, values];
  }
  return volumeOn(
    scan,
    values.map((value) => Math.max(0, value)),
  );
}

/** Tissue, and the large arteries. */
export const levelsOf = ({ data }) => percentiles(data, [60, 99.95]);

/** Zeroes what is under `share` of the way from tissue to the large arteries. */
export function zeroBackground(scan, share) {
  const [tissue, artery] = levelsOf(scan);
  const level = tissue + share * (artery - tissue);
  return volumeOn(
    scan,
    scan.data.map((value) => (value < level ? 0 : value)),
  );
}

/** Smooths away steps of under `share` of the arteries' contrast, and keeps the edges. */
export function denoise(scan, share) {
  const [tissue, artery] = levelsOf(scan);
  const edge = share * (artery - tissue);
  const pull = (step) => step / (3 + 3 * (step / edge) ** 2);
  const once = (noisy) =>
    alongAxes(noisy, (value, before, after) => pull(before - value) + pull(after - value));
  return once(once(scan));
}

/** Takes `weight` of either neighbour's difference away. */
export const sharpen = (scan, weight) =>
  alongAxes(scan, (value, before, after) => weight * (2 * value - before - after));

/** Linear interpolation onto slices of `sliceMm`. */
export function reslice(scan, sliceMm) {
  const [width, height, depth] = scan.size;
  const [area, step] = [width * height, sliceMm / spacingMm(scan.affine)[2]];
  const size = [width, height, Math.ceil((depth - 1) / step)];
  const data = new Float32Array(area * size[2]);
  for (let z = 0; z < size[2]; z++) {
    const [first, share] = [Math.floor(z * step) * area, (z * step) % 1];
    for (let i = 0; i < area; i++)
      data[z * area + i] = (1 - share) * scan.data[first + i] + share * scan.data[first + area + i];
  }
  const affine = multiplyAffines(
    scan.affine,
    scalingAffine(
      [1, 1, step],
      perAxis(() => 0),
    ),
  );
  return volumeOn({ size, affine }, data);
}

/** Half of the scans stay as they are. */
export function alterSometimes(scan, random) {
  const between = (low, high) => drawUniform(random, low, high);
  const kind = random();
  if (kind < 0.12) scan = denoise(scan, between(0.04, 0.2));
  else if (kind < 0.26) scan = sharpen(scan, between(0.1, 0.5));
  else if (kind < 0.34) scan = reslice(reslice(scan, between(0.7, 1.1)), between(0.4, 0.6));
  return random() < 0.22 ? zeroBackground(scan, between(0, 0.3)) : scan;
}

import { scalingAffine, spacingMm, squaredDistanceTransform, volumeOn } from '@tomokit/volume';

/** The share of the voxels that `isIn` picks which the mask keeps. */
export function keptShare(mask, isIn) {
  let [kept, all] = [0, 0];
  for (let i = 0; i < mask.data.length; i++) {
    if (!isIn(i)) continue;
    all++;
    kept += mask.data[i];
  }
  return kept / all;
}

/** For each value, `pick` of it and its neighbours. */
const overWindow = (values, reach, pick) =>
  values.map((_, i) => pick(...values.slice(Math.max(0, i - reach), i + reach + 1)));

/**
 * Picks the head's outer 4 mm. Outside is a slice's four edges, and what a beam 6 mm wide reaches from them before
 * any voxel over `skinLevel`. A thinner beam would run up the nasal passages. A slab's top and bottom are no surface.
 */
export function outerShell(scan, skinLevel) {
  const [width, height, depth] = scan.size;
  const reach = Math.round(3 / spacingMm(scan.affine)[0]);
  const outside = new Uint8Array(scan.data.length);
  const shine = (corner, across, rays, along, length) => {
    const clear = Array.from({ length: rays }, (_, ray) => {
      let steps = 0;
      while (steps < length && scan.data[corner + ray * across + steps * along] <= skinLevel) steps++;
      return Math.max(1, steps);
    });
    overWindow(overWindow(clear, reach, Math.min), reach, Math.max).forEach((steps, ray) => {
      for (let step = 0; step < steps; step++) outside[corner + ray * across + step * along] = 1;
    });
  };
  for (let slice = 0; slice < depth * width * height; slice += width * height) {
    shine(slice, width, height, 1, width);
    shine(slice + width - 1, width, height, -1, width);
    shine(slice, 1, width, width, height);
    shine(slice + (height - 1) * width, 1, width, -width, height);
  }
  const squaredMm = squaredDistanceTransform(outside, scan.size, spacingMm(scan.affine));
  return (i) => squaredMm[i] > 0 && squaredMm[i] <= 16;
}

/** A RAS scan whose values are a function of the voxel's indices. */
export function scanOf(size, spacing, value) {
  const data = new Float32Array(size[0] * size[1] * size[2]);
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++) for (let x = 0; x < size[0]; x++) data[i++] = value(x, y, z);
  return volumeOn({ size, affine: scalingAffine(spacing) }, data);
}

/** A voxel's value, or 0 outside the grid. */
export function valueAt({ data, size: [width, height, depth] }, x, y, z) {
  return x < 0 || y < 0 || z < 0 || x >= width || y >= height || z >= depth
    ? 0
    : data[(z * height + y) * width + x];
}

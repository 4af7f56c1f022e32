import { type Vec3, applyAffine, createRandom, createVolume, drawNormal } from '@tomokit/volume';

/** The depth of a point in the blood: below 0 outside. */
export type Shape = (x: number, y: number, z: number) => number;

export const ball =
  (radius: number, [a, b, c]: Vec3 = [0, 0, 0]): Shape =>
  (x, y, z) =>
    radius - Math.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2);

/** From a point on, in a direction of length 1. */
export const branch =
  (radius: number, [a, b, c]: Vec3, [u, v, w]: Vec3): Shape =>
  (x, y, z) => {
    const along = Math.max(0, (x - a) * u + (y - b) * v + (z - c) * w);
    return radius - Math.sqrt((x - a - along * u) ** 2 + (y - b - along * v) ** 2 + (z - c - along * w) ** 2);
  };

export const tube = (radius: number, z: number): Shape => branch(radius, [-99, 0, z], [1, 0, 0]);

export const union =
  (...shapes: Shape[]): Shape =>
  (x, y, z) =>
    shapes.reduce((depth, shape) => Math.max(depth, shape(x, y, z)), -Infinity);

/** A noisy angiogram round the origin. `tilt` turns its grid, and `atWall` dims slow blood by the wall. */
export function scanOf(shape: Shape, { spacing = [0.5, 0.5, 0.6], halfMm = 13, tilt = 0, atWall = 1 } = {}) {
  const [c, s] = [Math.cos(tilt), Math.sin(tilt)];
  const size = spacing.map((mm) => Math.round((2 * halfMm) / mm)) as unknown as Vec3;
  const rows = [
    [c, -s * c, s * s],
    [s, c * c, -c * s],
    [0, s, c],
  ].map((row) => [...row.map((value, axis) => value * spacing[axis]), -halfMm * (row[0] + row[1] + row[2])]);
  const scan = createVolume(new Float32Array(size[0] * size[1] * size[2]), {
    size,
    affine: [...rows.flat(), 0, 0, 0, 1],
    space: 'RAS',
  });
  const random = createRandom(1);
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++) {
        const depth = shape(...applyAffine(scan.affine, [x, y, z]));
        const flow = 1 - (1 - atWall) * Math.exp(-Math.max(0, depth) / 0.8);
        scan.data[i++] = 100 + (400 * flow) / (1 + Math.exp(-depth / 0.2)) + 8 * drawNormal(random);
      }
  return scan;
}

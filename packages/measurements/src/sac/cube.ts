import { type Vec3, type Volume, type VoxelArray, applyAffine, invertAffine } from '@tomokit/volume';

/** Samples along each side of the cube that is cut out round a sac. Its step grows with the sac. */
export const side = 56;
export const strides = [1, side, side * side];
const middle = (side - 1) / 2;

/** A cube along the world's axes, so that the scan's own axes and spacing play no further part. */
export interface Cube {
  readonly centre: Vec3;
  readonly stepMm: number;
}

/** A value at each point of the world. */
export type Field = (point: Vec3) => number;

/** Linear, and beyond the edge that of the nearest voxel. */
function interpolate(data: VoxelArray, size: Vec3, x: number, y: number, z: number): number {
  const row = size[0];
  const slice = row * size[1];
  x = Math.max(0, Math.min(x, row - 1.001));
  y = Math.max(0, Math.min(y, size[1] - 1.001));
  z = Math.max(0, Math.min(z, size[2] - 1.001));
  const at = (z | 0) * slice + (y | 0) * row + (x | 0);
  x -= x | 0;
  y -= y | 0;
  z -= z | 0;
  let value = 0;
  for (let i = at, weight = 1 - z; i <= at + slice; i += slice, weight = z)
    value +=
      weight *
      ((1 - y) * ((1 - x) * data[i] + x * data[i + 1]) +
        y * ((1 - x) * data[i + row] + x * data[i + row + 1]));
  return value;
}

/** What is not finite, as outside some programs' masks, reads as 0. */
export function scanField({ data, size, affine }: Volume): Field {
  const toVoxel = invertAffine(affine);
  return (point) => {
    const voxel = applyAffine(toVoxel, point);
    const value = interpolate(data, size, voxel[0], voxel[1], voxel[2]);
    return Number.isFinite(value) ? value : 0;
  };
}

export function cubeField({ centre, stepMm }: Cube, values: Float32Array): Field {
  const size: Vec3 = [side, side, side];
  return (point) =>
    interpolate(
      values,
      size,
      (point[0] - centre[0]) / stepMm + middle,
      (point[1] - centre[1]) / stepMm + middle,
      (point[2] - centre[2]) / stepMm + middle,
    );
}

/** Where a sample is. */
export const positionOf = ({ centre, stepMm }: Cube, index: number): Vec3 => [
  centre[0] + ((index % side) - middle) * stepMm,
  centre[1] + ((Math.floor(index / side) % side) - middle) * stepMm,
  centre[2] + (Math.floor(index / (side * side)) - middle) * stepMm,
];

/** The sample nearest to a point within the cube. */
export const indexOf = ({ centre, stepMm }: Cube, point: Vec3): number =>
  strides.reduce(
    (index, stride, axis) => index + stride * Math.round((point[axis] - centre[axis]) / stepMm + middle),
    0,
  );

export function sampleCube(cube: Cube, field: Field): Float32Array {
  const values = new Float32Array(side ** 3);
  for (let i = 0; i < values.length; i++) values[i] = field(positionOf(cube, i));
  return values;
}

/** A Gaussian blur. */
export function blur({ stepMm }: Cube, values: Float32Array, sigmaMm: number): Float32Array {
  const radius = Math.ceil((2.5 * sigmaMm) / stepMm);
  const bell = Float32Array.from({ length: 2 * radius + 1 }, (_, i) =>
    Math.exp(-((((i - radius) * stepMm) / sigmaMm) ** 2) / 2),
  );
  const total = bell.reduce((a, b) => a + b);
  const line = new Float32Array(side + 2 * radius);
  // Each pass turns the axes, so that the next one also reads along rows.
  for (let pass = 0; pass < 3; pass++) {
    const turned = new Float32Array(values.length);
    for (let row = 0; row < side * side; row++) {
      for (let i = 0; i < line.length; i++)
        line[i] = values[row * side + Math.max(0, Math.min(side - 1, i - radius))];
      for (let i = 0; i < side; i++) {
        let value = 0;
        for (let k = 0; k < bell.length; k++) value += bell[k] * line[i + k];
        turned[i * side * side + row] = value / total;
      }
    }
    values = turned;
  }
  return values;
}

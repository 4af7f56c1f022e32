import { applyAffine, invertAffine, labelMapOn, scalingAffine } from '@tomokit/volume';

/** A 0.3 mm mask whose labels are a function of the position in millimetres. */
export function maskOf(sizeMm, label) {
  const size = sizeMm.map((mm) => Math.round(mm / 0.3));
  const data = new Uint8Array(size[0] * size[1] * size[2]);
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++) data[i++] = label(0.3 * x, 0.3 * y, 0.3 * z);
  return labelMapOn({ size, affine: scalingAffine([0.3, 0.3, 0.3]) }, data);
}

/** The value of the voxel nearest to a world point. */
export function valueAt({ data, size, affine }, point) {
  const [x, y, z] = applyAffine(invertAffine(affine), point).map(Math.round);
  return data[(z * size[1] + y) * size[0] + x];
}

/** The world positions of the voxels that `isIn` picks. */
export function positionsOf({ data, size: [width, height], affine }, isIn) {
  const positions = [];
  data.forEach((value, i) => {
    if (isIn(value, i))
      positions.push(
        applyAffine(affine, [i % width, Math.floor(i / width) % height, Math.floor(i / width / height)]),
      );
  });
  return positions;
}

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const centroid = (points) => [0, 1, 2].map((axis) => mean(points.map((point) => point[axis])));
export const centreOf = ({ neck, dome }) => centroid([neck, dome]);

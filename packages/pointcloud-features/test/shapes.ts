import { applyAffine, createVolume, multiplyAffines, reorientLike, scalingAffine } from '@tomokit/volume';

/** A scan whose value is a function of the world position. */
export function draw(size, spacing, value) {
  const affine = scalingAffine(spacing);
  const data = new Float32Array(size[0] * size[1] * size[2]);
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++) data[i++] = value(...applyAffine(affine, [x, y, z]));
  return createVolume(data, { size, affine, space: 'RAS' });
}

/** The same scan, stored so that its axis a is the old axis `from[a]`, reversed if `flips[a]`. */
export function restore(scan, from, flips) {
  const toOld = scalingAffine([0, 0, 0]);
  from.forEach((old, axis) => {
    toOld[4 * old + axis] = flips[axis] ? -1 : 1;
    toOld[4 * old + 3] = flips[axis] ? scan.size[old] - 1 : 0;
  });
  return reorientLike(scan, {
    size: from.map((old) => scan.size[old]),
    affine: multiplyAffines(scan.affine, toOld),
  });
}

import {
  type Grid,
  type LabelMap,
  type Sphere,
  TomokitError,
  affineDeterminant,
  applyAffine,
  connectedComponents,
  distanceBetween,
  invertAffine,
  labelMapOn,
  perAxis,
  voxelCount,
} from '@tomokit/volume';
import { checkGrid, checkList } from '@tomokit/volume/internal';

/** Keeps a voxel that lies exactly on the surface from being lost to rounding. */
const slackMm = 1e-9;

/** Draws spheres as a mask on any grid. A voxel is 1 if its centre is inside or on a sphere. */
export function drawSpheres(spheres: readonly Sphere[], grid: Grid): LabelMap<Uint8Array> {
  checkList(spheres, 'the spheres');
  checkGrid(grid, 'the grid');
  if (!spheres.every(({ centre, radiusMm }) => centre?.length === 3 && radiusMm >= 0))
    throw new TomokitError('bad-argument', 'every sphere needs a centre, and a radiusMm of 0 or more');
  const { size, affine: m } = grid;
  const inverse = invertAffine(m);
  const data = new Uint8Array(voxelCount(grid));
  for (const { centre, radiusMm } of spheres) {
    const middle = applyAffine(inverse, centre);
    const reach = perAxis((axis) => radiusMm * Math.hypot(...inverse.subarray(4 * axis, 4 * axis + 3)));
    const low = perAxis((axis) => Math.max(0, Math.floor(middle[axis] - reach[axis])));
    const high = perAxis((axis) => Math.min(size[axis] - 1, Math.ceil(middle[axis] + reach[axis])));
    const limit = (radiusMm + slackMm) ** 2;
    for (let z = low[2]; z <= high[2]; z++)
      for (let y = low[1]; y <= high[1]; y++)
        for (let x = low[0]; x <= high[0]; x++) {
          const right = m[0] * x + m[1] * y + m[2] * z + m[3] - centre[0];
          const front = m[4] * x + m[5] * y + m[6] * z + m[7] - centre[1];
          const up = m[8] * x + m[9] * y + m[10] * z + m[11] - centre[2];
          if (right * right + front * front + up * up <= limit) data[(z * size[1] + y) * size[0] + x] = 1;
        }
  }
  return labelMapOn(grid, data);
}

/**
 * One sphere for each 26-connected group of non-zero voxels, about its centroid. The radius reaches the
 * farthest voxel centre, and is at least that of a ball of the group's volume, so one voxel has a size too.
 */
export function spheresFromMask(mask: LabelMap): Sphere[] {
  const { ids, components } = connectedComponents(mask);
  const [nx, ny] = mask.size;
  const voxelMm3 = Math.abs(affineDeterminant(mask.affine));
  const radii = components.map(({ voxels }) => Math.cbrt((3 * voxels * voxelMm3) / (4 * Math.PI)));
  const { data } = ids;
  for (let i = 0; i < data.length; i++) {
    const id = data[i];
    const x = id && i % nx;
    // The farthest voxel of a row is at one of its ends.
    if (id === 0 || (x > 0 && x < nx - 1 && data[i - 1] === id && data[i + 1] === id)) continue;
    const position = applyAffine(mask.affine, [x, Math.floor(i / nx) % ny, Math.floor(i / (nx * ny))]);
    radii[id - 1] = Math.max(radii[id - 1], distanceBetween(position, components[id - 1].centroid));
  }
  return components.map(({ centroid }, i) => ({ centre: centroid, radiusMm: radii[i] }));
}

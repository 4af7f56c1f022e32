import { checkNumbers } from '@tomokit/ops3d/internal';
import {
  type Grid,
  type TaskOptions,
  type Volume,
  multiplyAffines,
  scalingAffine,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { checkOptions, checkVolume, wrongArgument, zerosLike } from '@tomokit/volume/internal';
import { type CannySettings, cannyDefaults, cannyEdges } from './canny.js';

/** The settings of `findContours`. */
export interface ContourSettings extends CannySettings {
  /** Axial slices with more voxels than this along x or y are shrunk to it. None is enlarged. */
  readonly maxSliceSize: number;
}

/** SCONet's settings, for CT in Hounsfield units. */
export const contourDefaults: ContourSettings = { ...cannyDefaults, maxSliceSize: 256 };

/** Points at voxel centres, held as 4 bytes each. */
export interface GridPoints {
  readonly grid: Grid;
  /** Indices into the grid, with x fastest. */
  readonly voxels: Int32Array;
}

/** Nearest neighbour, keeping the first voxel in its place. */
function shrinkSlices(scan: Volume, maxSize: number): Volume {
  const [nx, ny, nz] = scan.size;
  const width = Math.min(nx, maxSize);
  const height = Math.min(ny, maxSize);
  if (width === nx && height === ny) return scan;
  const columns = Int32Array.from({ length: width }, (_, x) => Math.round((x * nx) / width));
  const data = zerosLike(scan.data, width * height * nz);
  for (let z = 0, i = 0; z < nz; z++)
    for (let y = 0; y < height; y++) {
      const row = nx * (Math.round((y * ny) / height) + ny * z);
      for (let x = 0; x < width; x++) data[i++] = scan.data[row + columns[x]];
    }
  const affine = multiplyAffines(scan.affine, scalingAffine([nx / width, ny / height, 1]));
  return volumeOn({ size: [width, height, nz], affine }, data);
}

/** The Canny edge points of a scan. They are the same in whichever axis order it is stored. */
export async function findContours(
  scan: Volume,
  options: Partial<ContourSettings> & TaskOptions = {},
): Promise<GridPoints> {
  checkVolume(scan, 'the scan');
  checkOptions(options, '{ maxSliceSize: 256 }');
  const { maxSliceSize = contourDefaults.maxSliceSize } = options;
  checkNumbers({ maxSliceSize }, { least: 1, whole: true });
  const { data, size, affine } = await cannyEdges(shrinkSlices(toClosestRas(scan), maxSliceSize), options);
  let count = 0;
  for (let i = 0; i < data.length; i++) count += data[i];
  const voxels = new Int32Array(count);
  for (let i = 0, n = 0; n < count; i++) {
    voxels[n] = i;
    n += data[i];
  }
  return { grid: { size, affine }, voxels };
}

/** The x, y, z of each point through the grid's affine: RAS millimetres for `findContours`' points. */
export function pointPositions(points: GridPoints): Float64Array {
  if (!points?.grid || !points.voxels) throw wrongArgument(points, 'the points', 'what findContours gives');
  const { grid, voxels } = points;
  const m = grid.affine;
  const [nx, ny] = Int32Array.from(grid.size);
  const positions = new Float64Array(3 * voxels.length);
  for (let n = 0; n < voxels.length; n++) {
    const row = (voxels[n] / nx) | 0;
    const z = (row / ny) | 0;
    const y = row - z * ny;
    const x = voxels[n] - row * nx;
    positions[3 * n] = m[0] * x + m[1] * y + m[2] * z + m[3];
    positions[3 * n + 1] = m[4] * x + m[5] * y + m[6] * z + m[7];
    positions[3 * n + 2] = m[8] * x + m[9] * y + m[10] * z + m[11];
  }
  return positions;
}

import { checkNumbers, checkPoint } from '@tomokit/ops3d/internal';
import { TomokitError, type Vec3, perAxis } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';

/** The size and the overlap of tiles. */
export interface TileOptions {
  /** The side of the cube that the model sees. Default 48. */
  readonly tileVoxels?: number;
  /** Dropped from each face of the prediction, so neighbours overlap by twice this. Default 8. */
  readonly marginVoxels?: number;
}

/** A box of voxels. */
export interface Box {
  readonly start: Vec3;
  readonly size: Vec3;
}

/** One run of a model. */
export interface Tile {
  /** What the model sees. It may reach beyond the volume. */
  readonly input: Box;
  /** What is kept of the prediction. It lies in the volume, and each voxel is in exactly one such box. */
  readonly kept: Box;
}

/** Covers a volume of `size` with tiles, centred on it. */
export function planTiles(size: Vec3, options: TileOptions = {}): Tile[] {
  checkPoint(size, 'the size');
  checkNumbers({ width: size[0], height: size[1], depth: size[2] }, { least: 1, whole: true });
  checkOptions(options, '{ tileVoxels: 48 }');
  const { tileVoxels = 48, marginVoxels = 8 } = options;
  checkNumbers({ tileVoxels, marginVoxels }, { whole: true });
  const stride = tileVoxels - 2 * marginVoxels;
  if (stride < 1) {
    throw new TomokitError(
      'bad-argument',
      `a margin of ${marginVoxels} voxels on each face leaves nothing of a tile of ${tileVoxels}`,
    );
  }
  const [xs, ys, zs] = size.map((length) => {
    const count = Math.ceil(length / stride);
    const overhang = Math.floor((count * stride - length) / 2);
    return Array.from({ length: count }, (_, i) => i * stride - overhang);
  });
  const corners = zs.flatMap((z) => ys.flatMap((y) => xs.map((x): Vec3 => [x, y, z])));
  return corners.map((corner) => {
    const start = perAxis((axis) => Math.max(corner[axis], 0));
    return {
      input: { start: perAxis((axis) => corner[axis] - marginVoxels), size: perAxis(() => tileVoxels) },
      kept: { start, size: perAxis((axis) => Math.min(corner[axis] + stride, size[axis]) - start[axis]) },
    };
  });
}

import { type Grid, TomokitError, type Vec3, voxelCount } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';

const mostVoxels = 2 ** 27;

export function checkLengths(name: string, lengths: Vec3): void {
  if (lengths?.length !== 3) throw wrongArgument(lengths, name, '[x, y, z]');
  if (!lengths.every((length) => Number.isFinite(length) && length > 0))
    throw new TomokitError('bad-argument', `${name} must be above 0, not ${String(lengths)}`);
}

export function assertRenderable(grid: Grid): void {
  if (voxelCount(grid) > mostVoxels) {
    throw new TomokitError(
      'too-large',
      `a phantom of ${grid.size.join('×')} is past the limit of ${mostVoxels} voxels: use a larger spacing`,
    );
  }
}

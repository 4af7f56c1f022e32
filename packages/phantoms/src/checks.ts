import { type Grid, TomokitError, type Vec3, voxelCount } from '@tomokit/volume';

const mostVoxels = 2 ** 27;

export function assertPositive(name: string, values: number | Vec3): void {
  if (![values].flat().every((value) => Number.isFinite(value) && value > 0)) {
    throw new TomokitError('bad-argument', `${name} must be above 0, not ${String(values)}`);
  }
}

export function assertRenderable(grid: Grid): void {
  if (voxelCount(grid) > mostVoxels) {
    throw new TomokitError(
      'too-large',
      `a phantom of ${grid.size.join('×')} is past the limit of ${mostVoxels} voxels: use a larger spacing`,
    );
  }
}

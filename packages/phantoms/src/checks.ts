import { type Grid, type Random, TomokitError, type Vec3, voxelCount } from '@tomokit/volume';
import { checkRandom, wrongArgument } from '@tomokit/volume/internal';

const mostVoxels = 2 ** 27;

/** Refuses a bare value, such as a count, where the options belong: it would be ignored. */
export function checkDraw(random: Random, options: object): void {
  checkRandom(random);
  if (typeof options !== 'object' || options === null || Array.isArray(options) || 'then' in options)
    throw wrongArgument(options, 'the options', 'an object of named settings');
}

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

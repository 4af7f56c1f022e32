import { type MemoryOptions, hostShare, refuseBeyond } from '@tomokit/training/internal';
import { type Volume, TomokitError, coveringGrid, perAxis, voxelCount } from '@tomokit/volume';
import type { SearchOptions } from './prepare-scan.js';
import type { Processing } from './recipe.js';

/** 2 GiB of values: at 0.4 mm, a cube of 325 mm. */
const mostVoxels = 2 ** 29;
/** Rows of probabilities outside the skull strip's mask are never written, and take no memory. */
const strippedShare = 0.8;

/** Refuses a scan that is too large for the network's grid, or for the memory. */
export function checkMemoryToDetect(
  scan: Volume,
  { processing, networkBytes }: { processing: Processing; networkBytes: number },
  options: MemoryOptions & SearchOptions,
): void {
  const grid = coveringGrid(
    scan,
    perAxis(() => processing.voxelMm),
  );
  if (voxelCount(grid) > mostVoxels) {
    throw new TomokitError(
      'too-large',
      `at the model's ${processing.voxelMm} mm the scan has ${grid.size.join('×')} voxels, and the limit is 2²⁹: crop it to the head`,
    );
  }
  const { length, byteLength } = scan.data;
  // The paper's skull strip holds a gradient at each voxel.
  const gradient = processing.skullStrip === 'default' || processing.skullStrip === 'none' ? 0 : 4 * length;
  const isStripped = options.skullStrip !== false && processing.skullStrip !== 'none';
  const probabilities = 4 * length * (isStripped ? strippedShare : 1);
  // The stripped copy is freed before the probabilities are allocated. The mask and scan stay throughout.
  const arrays =
    byteLength + length + Math.max(byteLength + length + gradient, probabilities) + 8 * voxelCount(grid);
  refuseBeyond(
    arrays + hostShare() * networkBytes,
    `searching ${scan.size.join('×')} voxels`,
    'crop the scan',
    options,
  );
}

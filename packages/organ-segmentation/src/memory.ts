// Memory is estimated from the arrays that are made. The networks' factors were measured on the simd backend.
import { type MemoryOptions, hostShare, refuseBeyond } from '@tomokit/training/internal';
import { type Grid, type Volume, isSameGrid, perAxis, voxelCount, withSpacing } from '@tomokit/volume';
import { closestRasGrid } from '@tomokit/volume/internal';
import { coveringWindows, frameOf, slidingFor } from './frame.js';
import type { ModelSettings } from './model.js';
import { isNormalised } from './normalise.js';
import { type OrganPreset, isBaseline } from './presets.js';
import { uprightGrid } from './upright.js';

export type { MemoryOptions };

/** For each voxel of a patch or cell of a latent grid, and each channel of the network's `width`. */
const bytesToPredict = { sconet: 25, 'unet-2d': 28, 'unet-3d': 28, impulse: 5, 'implicit-unet': 5 };
const bytesToLearn = { 'unet-2d': 150, 'unet-3d': 82, impulse: 18 };
const bytesPerLogit = 25;

/** The bytes of the network's input and of its tensors. `scan` is in its closest RAS order. */
function networkBytes(
  settings: ModelSettings,
  members: number,
  scan: Grid,
): [input: number, tensors: number] {
  const upright = uprightGrid(scan);
  if (settings.family === 'implicit') {
    const { config, preprocessing } = settings;
    const voxels = voxelCount(
      withSpacing(
        upright,
        perAxis(() => preprocessing.voxelMm),
      ),
    );
    // The image and each member's features exist as arrays and as tensors. Averaged blocks are up to 8 times the image.
    const held = (4 + (members * config.width) / 2) * voxels;
    const patch =
      bytesToPredict[config.kind] * config.width * voxelCount({ size: preprocessing.patchVoxels });
    return [9 * voxels + held, held + patch];
  }
  if (settings.family === 'baseline') {
    const { config, preprocessing } = settings;
    const voxels = voxelCount({ size: preprocessing.patchVoxels });
    const atOnce = config.kind === 'unet-2d' ? (2 * voxels) / preprocessing.patchVoxels[2] : voxels;
    const scaled = voxelCount(withSpacing(upright, preprocessing.spacingMm));
    return [
      scaled,
      bytesToPredict[config.kind] * config.width * atOnce + 4 * members * config.classes * voxels,
    ];
  }
  const { config, preprocessing } = settings;
  const frame = frameOf(upright, preprocessing);
  const windows = coveringWindows(frame, slidingFor(frame, preprocessing)).length;
  const [nx, ny] = upright.size.map((length) => Math.min(length, preprocessing.contours.maxSliceSize));
  const resampled = upright === scan ? 0 : 4 * voxelCount(upright);
  // The edge map, and the positions of the contour points, which are about a tenth of its voxels.
  const contours = 4 * nx * ny * upright.size[2];
  const cells = config.width * config.gridSize ** 3;
  return [resampled + contours, (bytesToPredict.sconet + 4 * members * windows) * cells];
}

export function checkMemoryToSegment(
  { scan, output }: { scan: Volume; output: Grid },
  { settings, members }: { settings: ModelSettings; members: number },
  options: MemoryOptions,
): void {
  const ras = closestRasGrid(scan);
  const copies = isSameGrid(ras, scan) ? 1 : 2;
  const [input, tensors] = networkBytes(settings, members, ras);
  const normalised = isNormalised(settings.preprocessing) ? 4 * voxelCount(scan) : 0;
  const bytes =
    normalised +
    copies * scan.data.byteLength +
    (copies + 1) * voxelCount(output) +
    input +
    hostShare() * tensors;
  refuseBeyond(
    bytes,
    `segmenting ${output.size.join('×')} voxels`,
    'crop the scan or choose a larger spacing',
    options,
  );
}

/** A baseline's step can take gigabytes, for a single patch. */
export function checkMemoryToLearn(preset: OrganPreset, options: MemoryOptions): void {
  if (!isBaseline(preset)) return;
  const { kind, width } = preset.architecture;
  const [nx, ny, nz] = preset.preprocessing.patchVoxels;
  const voxels = nx * ny * (kind === 'unet-2d' ? 1 : nz);
  const scored =
    'batchSize' in preset.training ? preset.training.batchSize * voxels : preset.training.queries;
  const bytes = bytesToLearn[kind] * width * voxels + bytesPerLogit * scored * preset.labels.length;
  refuseBeyond(hostShare() * bytes, `a step of ${kind}`, 'lower its patchVoxels or width', options);
}

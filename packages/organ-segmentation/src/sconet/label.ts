import { type Sconet, gridSpan } from '@tomokit/sconet';
import { type Grid, type Volume, createRandom, labelMapOn, voxelCount } from '@tomokit/volume';
import { labelCoarseToFine } from '../coarse-to-fine.js';
import { type ContouredScan, contourScan } from './contoured-scan.js';
import { checkWidth, noteLength } from '../findings.js';
import { coveringWindows, inFrame, slidingFor, zoomOf } from '../frame.js';
import { type LabelOptions, type Labelled, type LogitSource, labelDensely } from '../labelling.js';
import { fitsOneWindow, locateOrgans, slicesWithin } from './locate.js';
import { blendedLogits, disposeWindows, encodeWindows } from './logit-field.js';
import type { OrganPreprocessing } from './settings.js';

async function labelGrid(
  networks: readonly Sconet[],
  contoured: ContouredScan,
  preprocessing: OrganPreprocessing,
  target: Grid,
  { dense = false, seed = 0, signal, onProgress }: LabelOptions,
): Promise<Uint8Array> {
  const listeners = { signal, onProgress };
  const grid = inFrame(target, contoured.frame);
  const encoded = await encodeWindows(networks, contoured, preprocessing, createRandom(seed), listeners);
  const source: LogitSource = (voxels) =>
    blendedLogits(networks, encoded, { grid, voxels }, preprocessing.window?.side);
  try {
    if (encoded.length === 0) return new Uint8Array(voxelCount(grid));
    if (dense) return await labelDensely(voxelCount(grid), source, listeners);
    const cell = gridSpan / networks[0].config.gridSize / zoomOf(preprocessing.window);
    return await labelCoarseToFine(grid, cell, source, listeners);
  } finally {
    disposeWindows(encoded);
  }
}

export async function labelWithSconet(
  networks: readonly Sconet[],
  stored: OrganPreprocessing,
  { scan, target }: { scan: Volume; target: Grid },
  options: LabelOptions,
): Promise<Labelled> {
  const { seed = 0, signal, onProgress } = options;
  const listeners = { signal, onProgress };
  const whole = await contourScan(scan, stored, listeners);
  const window = slidingFor(whole.frame, stored);

  const isLong = coveringWindows(whole.frame, window).some(({ centre }) => centre[2] !== 0);
  const located =
    window && isLong && fitsOneWindow(stored, whole.frame)
      ? await locateOrgans(networks, whole, stored, {
          side: window.side,
          random: createRandom(seed, 1),
          listeners,
        })
      : undefined;
  const slab = located && slicesWithin(target, located.frame);
  const grid = slab?.grid ?? target;
  return {
    found: labelMapOn(
      grid,
      await labelGrid(networks, located ?? whole, { ...stored, window }, grid, options),
    ),
    firstSlice: slab?.first,
    findings: [...(isLong ? [noteLength(whole, slab?.grid)] : []), ...checkWidth(located ?? whole, window)],
    whyEmpty: whole.contours.voxels.length === 0 ? 'the scan has no contours' : undefined,
  };
}

import type { TaskOptions } from '@tomokit/volume';
import { dataTypes } from '../data-types.js';
import type { Scan } from '../scan.js';
import { trueValues } from '../voxels.js';
import { type SeriesOptions, chooseSeries } from './choose.js';
import type { CodecOptions } from './codec-options.js';
import type { Stack } from './series.js';
import { stackValues } from './values.js';

export interface OpenScan {
  readonly scan: Scan;
  readonly files: string[];
  /** For DICOM: the chosen series, and all that were found. */
  readonly dicom?: { readonly chosen: Stack; readonly all: readonly Stack[] };
}

/** Opens the stack that `chooseSeries` picks, and lists its files. */
export function scanOfStacks(stacks: Stack[], options: SeriesOptions & CodecOptions & TaskOptions): OpenScan {
  const { chosen, findings } = chooseSeries(stacks, options);
  const { slices, placement, modality, files } = chosen;
  if (!placement) throw chosen.fault!;
  const [{ pixels, slope, intercept }] = slices;
  const scan: Scan = {
    format: 'DICOM',
    grid: placement.grid,
    placedBy: 'slice positions',
    type: dataTypes.find(({ name }) => name === `${pixels.isSigned ? '' : 'u'}int${pixels.bitsAllocated}`)!,
    slope,
    intercept,
    modality,
    findings: [...findings, ...chosen.findings],
    layer: async (_, voxelOptions) =>
      trueValues(await stackValues(slices, placement, options), { slope: 1, intercept: 0 }, voxelOptions),
  };
  return { scan, files, dicom: { chosen, all: stacks } };
}

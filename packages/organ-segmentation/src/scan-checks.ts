import { checkVoxelCount } from '@tomokit/segmentation/internal';
import { checkFinite, checkIsScan } from '@tomokit/training/internal';
import { type Finding, TomokitError, type Volume, percentiles, spacingMm } from '@tomokit/volume';
import type { ExpectedScans } from './settings.js';

const sampleLength = 2 ** 15;
const airHu = -1024;
const maxExtentMm = 6000;

export const channelNames = ({ hounsfield }: ExpectedScans): string[] => [hounsfield ? 'CT' : 'image'];

/** Samples voxels at golden-ratio steps, which spread evenly. A fixed stride could follow one column. */
export function sampleValues({ data }: Volume): Volume['data'] {
  if (data.length <= sampleLength) return data;
  const step = (Math.sqrt(5) - 1) / 2;
  return new Float64Array(sampleLength).map((_, n) => data[Math.floor(((n * step) % 1) * data.length)]);
}

interface Intensities {
  /** The 1st and 99th percentile. Padding below air's value counts as air. */
  readonly range: readonly [low: number, high: number];
  /** The lowest and the highest value. */
  readonly extremes: readonly [low: number, high: number];
  /** At most one, of code `not-hounsfield` or `windowed`. */
  readonly findings: Finding[];
}

export const formatRange = (range: readonly number[]): string =>
  range.map((value) => Number(value.toPrecision(4))).join(' to ');

/** Summarises a sample of the intensities of a scan in its closest RAS order. */
export function describeIntensities(scan: Volume): Intensities {
  const [lowest, first, low, high, last, highest] = percentiles(sampleValues(scan), [0, 1, 5, 85, 99, 100]);
  const values = formatRange([lowest, highest]);
  const findings: Finding[] = [];
  // Fat and air are below 0, and a body is not 15% dense bone. Unshifted scanner values put tissue near 1024.
  if (lowest > -30 || highest < 0 || high > 700) {
    const message = `the scan's values (${values}) do not look like a CT's in Hounsfield units, which the model expects: of a CT, apply the rescale slope and intercept, and do not normalise it; for MR or PET, choose the task segmentation, or give "preprocessing: { hounsfield: false }" in the --config file of training`;
    findings.push({ severity: 'warning', code: 'not-hounsfield', message });
  } else if (lowest > -500 && low === lowest) {
    const message = `the scan seems windowed to ${values} HU, which hides what lies outside that range`;
    findings.push({ severity: 'warning', code: 'windowed', message });
  }
  return { range: [Math.max(first, airHu), Math.max(last, airHu)], extremes: [lowest, highest], findings };
}

/**
 * Whether the intensities can be those of a CT in Hounsfield units: a warning of code `not-hounsfield` or
 * `windowed`, or none. Throws for a blank scan, and for one that holds NaN.
 */
export function checkHounsfield(scan: Volume): Finding[] {
  checkIsScan(scan);
  checkFinite(scan, 'the scan', '−1000 (air)');
  const [first] = scan.data;
  if (scan.data.every((value) => value === first))
    throw new TomokitError('bad-input', `the scan is blank: every voxel holds ${first}`);
  return describeIntensities(scan).findings;
}

/** Refuses a scan that is blank, not finite, or not in Hounsfield units when the model expects them. */
export function assertValues(scan: Volume, { hounsfield }: ExpectedScans): void {
  const unfit = checkHounsfield(scan).find(({ code }) => code === 'not-hounsfield');
  if (unfit && hounsfield) throw new TomokitError('bad-input', unfit.message);
}

/** Refuses a scan of too many voxels or millimetres. */
export function assertExtent(scan: Volume): void {
  checkVoxelCount(scan, 'crop the scan');
  const extentMm = spacingMm(scan.affine).map((step, axis) => step * scan.size[axis]);
  if (Math.max(...extentMm) > maxExtentMm) {
    throw new TomokitError(
      'too-large',
      `the scan measures ${extentMm.map(Math.round).join('×')} mm, and the limit is ${maxExtentMm} a side: check that its spacing is in mm`,
    );
  }
}

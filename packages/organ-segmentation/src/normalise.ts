import { normaliseVolume } from '@tomokit/transforms';
import { type Volume, percentiles } from '@tomokit/volume';
import { sampleValues } from './scan-checks.js';
import type { ExpectedScans } from './settings.js';

/** The preprocessing of any network. */
export type Clamped = ExpectedScans &
  ({ readonly clamp: readonly number[] } | { readonly surf: { readonly clamp: readonly number[] } });

export const isNormalised = ({ hounsfield, normaliseNonHounsfield }: ExpectedScans): boolean =>
  !hounsfield && normaliseNonHounsfield === true;

/** Describes the normalisation in the ONNX export. */
export const describeNormalising = (settings: ExpectedScans): string =>
  !isNormalised(settings)
    ? ''
    : "Each scan is first scaled linearly, so that the clamp's low end is its 0.5th percentile, and the high end the 99.5th " +
      'percentile of its tissue: the values over a tenth of the way from that low one to the 99.9th percentile. ';

/** If `isNormalised`, rescales a scan in closest RAS order onto `clamp`. Air does not affect the top end. */
export function normaliseScan(scan: Volume, settings: Clamped): Volume {
  if (!isNormalised(settings)) return scan;
  const [floor, ceiling] = 'clamp' in settings ? settings.clamp : settings.surf.clamp;
  const sample = sampleValues(scan);
  const [low, bright] = percentiles(sample, [0.5, 99.9]);
  const [high] =
    bright > low
      ? percentiles(sample, [99.5], { above: low + (bright - low) / 10 })
      : percentiles(scan.data, [100]);
  return normaliseVolume(scan, { method: 'rescale', from: [low, high], to: [floor, ceiling] });
}

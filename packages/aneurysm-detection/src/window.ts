import {
  TomokitError,
  type Volume,
  affineDeterminant,
  percentiles,
  spacingMm,
  valueRange,
} from '@tomokit/volume';
import type { Processing } from './recipe.js';

/** The scan's values that the network sees as 0 and as 1. */
export type Window = readonly [low: number, high: number];

/** Where `vessel-contrast` puts tissue and large arteries, so that air is near 0 and little is clipped. */
export const tissueLevel = 0.125;
const arteryLevel = 0.75;

/** Arteries are the value that this much of the scan exceeds. Unlike a percentile, it ignores the field of view. */
const brightestMm3 = 300;
/** A crop may hold less artery than that. */
const brightestShareAtMost = 0.003;
/** Tissue is the median of what lies this far from those arteries, so neither air nor a mask counts. */
const tissueDistanceMm = 8;

function tissueRound({ data, size, affine }: Volume, artery: number): number {
  const strides = [1, size[0], size[0] * size[1]];
  const reach = spacingMm(affine).map((mm) => Math.ceil(tissueDistanceMm / mm));
  const samples: number[] = [];
  for (let i = 0; i < data.length; i++) {
    if (data[i] < artery) continue;
    for (let axis = 0; axis < 3; axis++) {
      const along = Math.floor(i / strides[axis]) % size[axis];
      if (along >= reach[axis]) samples.push(data[i - reach[axis] * strides[axis]]);
      if (along + reach[axis] < size[axis]) samples.push(data[i + reach[axis] * strides[axis]]);
    }
  }
  return percentiles(samples.length > 0 ? samples : data, [50])[0];
}

function vesselContrastWindow(scan: Volume): Window {
  const scanMm3 = scan.data.length * Math.abs(affineDeterminant(scan.affine));
  const brightShare = Math.min(brightestMm3 / scanMm3, brightestShareAtMost);
  const [artery, median] = percentiles(scan.data, [100 * (1 - brightShare), 50]);
  const tissue = artery > median ? tissueRound(scan, artery) : artery;
  const width = (artery - tissue) / (arteryLevel - tissueLevel);
  return [tissue - tissueLevel * width, tissue + (1 - tissueLevel) * width];
}

export function chooseWindow(scan: Volume, scaling: Processing['scaling']): Window {
  const window = scaling === 'min-max' ? valueRange(scan.data) : vesselContrastWindow(scan);
  if (!(window[1] > window[0])) {
    throw new TomokitError('bad-input', 'the scan shows no bright vessels: check that it is an angiogram');
  }
  return window;
}

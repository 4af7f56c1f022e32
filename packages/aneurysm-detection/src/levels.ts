import {
  TomokitError,
  type Volume,
  affineDeterminant,
  percentiles,
  spacingMm,
  valueRange,
} from '@tomokit/volume';

/** Reference intensities of an angiogram. All follow a change of the scanner's scale or offset. */
export interface Levels {
  /** Air. */
  readonly lowest: number;
  /** What lies round the large arteries. At the skull base that is darker than brain. */
  readonly surroundings: number;
  /** The median of all that is not air: brain, in a head. */
  readonly tissue: number;
  readonly artery: number;
  readonly highest: number;
}

/** The artery level is the value that this volume exceeds. Unlike a percentile, it ignores field of view. */
const brightestMm3 = 300;
/** Caps that volume, as a share of the scan, since a small crop holds less artery. */
const brightestShareAtMost = 0.003;
/** The surroundings are the median of what lies this far from those arteries, so neither air nor a mask counts. */
const surroundingsMm = 8;
const sampleCount = 2 ** 17;

/** The percentile of a scan's values that stands for its large arteries. */
export function arteryPercentile({ data, affine }: Volume): number {
  const scanMm3 = data.length * Math.abs(affineDeterminant(affine));
  return 100 * (1 - Math.min(brightestMm3 / scanMm3, brightestShareAtMost));
}

/** The nth of an evenly spread series of indices. Golden-ratio steps never line up with a scan's rows. */
export function goldenIndex(n: number, length: number): number {
  const turns = n * 0.6180339887498949;
  return Math.floor((turns - Math.floor(turns)) * length);
}

/** Values from all over the scan. */
export function sampleValues({ data }: Volume): Float64Array {
  const sample = new Float64Array(Math.min(sampleCount, data.length));
  for (let i = 0; i < sample.length; i++) sample[i] = data[goldenIndex(i, data.length)];
  return sample;
}

function valueRound({ data, size, affine }: Volume, artery: number): number {
  const strides = [1, size[0], size[0] * size[1]];
  const reach = spacingMm(affine).map((mm) => Math.ceil(surroundingsMm / mm));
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

export function measureLevels(scan: Volume): Levels {
  const [lowest, median, bright, highest] = percentiles(scan.data, [0, 50, arteryPercentile(scan), 100]);
  const artery = bright > median ? bright : highest;
  const surroundings = artery > median ? valueRound(scan, artery) : artery;
  if (!(artery > surroundings)) {
    throw new TomokitError('bad-input', 'the scan shows no bright vessels: check that it is an angiogram');
  }
  const sample = sampleValues(scan);
  const air = (lowest + surroundings) / 2;
  const standsOut = surroundings > lowest && valueRange(sample)[1] > air;
  const tissue = standsOut ? percentiles(sample, [50], { above: air })[0] : surroundings;
  return { lowest, surroundings, tissue, artery, highest };
}

/** How far arteries rise above tissue, in multiples of the tissue's signal: 3 or more in an angiogram. */
export function arteryContrast({ lowest, tissue, artery }: Levels): number {
  return artery > tissue ? Math.min(100, (artery - tissue) / (tissue - lowest)) : 0;
}

import { type Finding, type Volume, spacingMm } from '@tomokit/volume';
import { formatQuantity, warning } from '@tomokit/volume/internal';
import { isNormalised } from './normalise.js';
import { describeIntensities, formatRange } from './scan-checks.js';
import type { ExpectedScans, TrainedOn } from './settings.js';

/** How many times wider, coarser or finer than in training a scan may be without a finding. */
const tolerance = 2.5;

/** What a model expects. Differences beyond `clamp`, or finer than `voxelMm`, never reach its network. */
interface Sight extends ExpectedScans {
  readonly clamp?: readonly number[];
  readonly voxelMm?: number;
}

/** A scan that is cut to this window still shows the abdomen's organs. */
const softTissueHu = [-160, 240];
/** The share of the model's intensity range that a windowed scan must cover. */
const leastWindowShare = 0.7;
/** The factor by which non-CT intensities may differ. Under √2, so a scan and its double never both pass. */
const scaleTolerance = 1.4;
/** A 1st percentile below this means that the scan holds air in Hounsfield units, so is a CT. */
const lungHu = -500;

function compareHounsfield(scan: Volume, { trainedOn, clamp }: Sight): Finding[] {
  const { range, extremes, findings } = describeIntensities(scan);
  const [floor, ceiling] = clamp ?? [-Infinity, Infinity];
  const mayBeWindowed = clamp
    ? range[0] <= Math.max(floor, trainedOn?.intensities[0] ?? floor)
    : trainedOn?.windowed;
  const windowed = findings.find(({ code }) => code === 'windowed');
  if (windowed && !mayBeWindowed) {
    const [low, high] = clamp && !trainedOn?.windowed ? clamp : softTissueHu;
    if (Math.min(extremes[1], high) - Math.max(extremes[0], low) >= leastWindowShare * (high - low))
      return [windowed];
    return [
      warning(
        'narrow-window',
        `the scan seems windowed to ${formatRange(extremes)} HU, and the model looks at ${low} to ${high}: export it with its full range`,
      ),
    ];
  }
  const widthOf = ([low, high]: readonly number[]): number => Math.min(high, ceiling) - Math.max(low, floor);
  // A CT that is cropped to the inside of the body has a narrow range, harmlessly.
  return trainedOn && widthOf(range) > tolerance * widthOf(trainedOn.intensities)
    ? [otherIntensities(range, trainedOn)]
    : [];
}

function otherIntensities(range: readonly number[], { intensities }: TrainedOn): Finding {
  const message = `the scan's values run from ${formatRange(range)}, and the model was trained on ${formatRange(intensities)}: scale it as those scans were`;
  return warning('other-intensities', message);
}

function compareOtherUnits(scan: Volume, settings: Sight, trainedOn: TrainedOn): Finding[] {
  const { range, findings } = describeIntensities(scan);
  const {
    intensities: [low, brightest],
    dimmest = brightest,
  } = trainedOn;
  if (isNormalised(settings)) {
    if (range[0] > lungHu || low <= lungHu || findings.length > 0) return [];
    return [
      warning(
        'wrong-modality',
        "the scan's values are those of a CT, and the model was trained on none: give a scan like its own",
      ),
    ];
  }
  const height = range[1] - low;
  const isAlike = height <= scaleTolerance * (brightest - low) && scaleTolerance * height >= dimmest - low;
  return isAlike ? [] : [otherIntensities(range, trainedOn)];
}

function compareSpacing({ affine }: Volume, { finestMm, coarsestMm }: TrainedOn, voxelMm = 0): Finding[] {
  const spacing = spacingMm(affine);
  const fits = (mm: number, axis: number): boolean =>
    Math.max(mm, voxelMm) * tolerance >= finestMm[axis] &&
    mm <= tolerance * Math.max(coarsestMm[axis], voxelMm);
  if (spacing.every(fits)) return [];
  const [given, finest, coarsest] = [spacing, finestMm, coarsestMm].map((sides) =>
    sides.map((mm) => Number(mm.toPrecision(2))).join('×'),
  );
  const message = `the scan's voxels measure ${given} mm, and the model was trained on ${finest} to ${coarsest} mm: small structures may be off`;
  return [warning('other-spacing', message)];
}

/** The least extent of a scan along any axis, as a share of the organs' span in training. */
const leastDepthShare = 1 / 12;

function compareField({ size, affine }: Volume, { organSpanMm, finestMm }: TrainedOn): Finding[] {
  if (organSpanMm === null) return [];
  const spacing = spacingMm(affine);
  const extentMm = spacing.map((mm, axis) => mm * size[axis]);
  const isShrunk = extentMm.every(
    (mm, axis) => mm < organSpanMm && tolerance * spacing[axis] < finestMm[axis],
  );
  if (!isShrunk && Math.min(...extentMm) >= leastDepthShare * organSpanMm) return [];
  const advice = isShrunk ? 'check that its spacing is in mm' : 'give more of its slices';
  const message = `the scan measures ${extentMm.map((mm) => formatQuantity(mm)).join('×')} mm, too little for a model whose organs span ${organSpanMm} mm: ${advice}`;
  return [warning('small-field', message)];
}

/** How a scan, in its closest RAS order, differs from those that a model expects. */
export function checkScan(scan: Volume, settings: Sight): Finding[] {
  const { hounsfield, trainedOn, voxelMm } = settings;
  if (!trainedOn) return hounsfield ? compareHounsfield(scan, settings) : [];
  return [
    ...(hounsfield ? compareHounsfield(scan, settings) : compareOtherUnits(scan, settings, trainedOn)),
    ...compareSpacing(scan, trainedOn, voxelMm),
    ...compareField(scan, trainedOn),
  ];
}

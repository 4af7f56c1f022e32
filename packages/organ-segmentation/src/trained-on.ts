import { type Finding, type Volume, perAxis, spacingMm } from '@tomokit/volume';
import { describeIntensities, formatRange } from './scan-checks.js';
import type { ExpectedScans, TrainedOn } from './settings.js';

/** How many times wider, coarser or finer than in training a scan may be without a warning. */
const tolerance = 2.5;

/** What one case brings, for a scan in its closest RAS order. */
export function describeCase(scan: Volume, organSpanMm: number | null): TrainedOn {
  const { range, findings } = describeIntensities(scan);
  const spacing = spacingMm(scan.affine);
  const windowed = findings.some(({ code }) => code === 'windowed');
  return { intensities: range, windowed, finestMm: spacing, coarsestMm: spacing, organSpanMm };
}

export function describeCohort(cases: readonly TrainedOn[]): TrainedOn {
  const least = (pick: (item: TrainedOn) => number) => Math.min(...cases.map(pick));
  const most = (pick: (item: TrainedOn) => number) => Math.max(...cases.map(pick));
  const spans = cases.flatMap(({ organSpanMm }) => organSpanMm ?? []).sort((a, b) => a - b);
  return {
    intensities: [least(({ intensities }) => intensities[0]), most(({ intensities }) => intensities[1])],
    windowed: cases.some(({ windowed }) => windowed),
    finestMm: perAxis((axis) => least(({ finestMm }) => finestMm[axis])),
    coarsestMm: perAxis((axis) => most(({ coarsestMm }) => coarsestMm[axis])),
    organSpanMm: spans[spans.length >> 1] ?? null,
  };
}

/** For a model that learnt from `earlier` scans too. It may know more organs now, so only `later` tells their span. */
export function widenedBy(later: TrainedOn, earlier: TrainedOn | undefined): TrainedOn {
  return earlier ? { ...describeCohort([later, earlier]), organSpanMm: later.organSpanMm } : later;
}

/** A network that never sees values beyond `clamp`, or detail below `voxelMm`, cannot be misled by them. */
interface Sight extends ExpectedScans {
  readonly clamp?: readonly number[];
  readonly voxelMm?: number;
}

function compareIntensities(scan: Volume, { hounsfield, trainedOn, clamp }: Sight): Finding[] {
  const { range, findings } = describeIntensities(scan);
  const [floor, ceiling] = clamp ?? [-Infinity, Infinity];
  const mayBeWindowed = clamp
    ? range[0] <= Math.max(floor, trainedOn?.intensities[0] ?? floor)
    : trainedOn?.windowed;
  const unfit = findings.filter(({ code }) => hounsfield && !(code === 'windowed' && mayBeWindowed));
  if (unfit.length > 0 || !trainedOn) return unfit;
  const widthOf = ([low, high]: readonly number[]): number =>
    hounsfield ? Math.min(high, ceiling) - Math.max(low, floor) : high - low;
  const ratio = widthOf(range) / widthOf(trainedOn.intensities);
  // A CT that is cropped to the inside of the body has a narrow range, harmlessly.
  if (!(ratio > tolerance || (ratio < 1 / tolerance && !hounsfield))) return [];
  const message = `the scan's values run from ${formatRange(range)}, and the model was trained on ${formatRange(trainedOn.intensities)}: scale or window it as those scans were`;
  return [{ severity: 'warning', code: 'other-intensities', message }];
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
  const message = `the scan's voxels measure ${given} mm, and the model was trained on ${finest} to ${coarsest} mm: it may do worse here`;
  return [{ severity: 'warning', code: 'other-spacing', message }];
}

/** How a scan, in its closest RAS order, differs from those that a model expects. */
export function checkScan(scan: Volume, settings: Sight): Finding[] {
  const { trainedOn, voxelMm } = settings;
  return [
    ...compareIntensities(scan, settings),
    ...(trainedOn ? compareSpacing(scan, trainedOn, voxelMm) : []),
  ];
}

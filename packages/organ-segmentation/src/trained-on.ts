import { type Volume, perAxis, spacingMm } from '@tomokit/volume';
import { describeIntensities } from './scan-checks.js';
import type { ExpectedScans, TrainedOn } from './settings.js';

/** The intensity and spacing statistics of one training scan, in its closest RAS order. */
export function describeCase(
  scan: Volume,
  organSpanMm: number | null,
  { hounsfield }: ExpectedScans,
): TrainedOn {
  const { range, findings } = describeIntensities(scan);
  const spacing = spacingMm(scan.affine);
  const windowed = findings.some(({ code }) => code === 'windowed');
  return {
    intensities: range,
    ...(!hounsfield && { dimmest: range[1] }),
    windowed,
    finestMm: spacing,
    coarsestMm: spacing,
    organSpanMm,
  };
}

export function describeCohort(cases: readonly TrainedOn[]): TrainedOn {
  const least = (pick: (item: TrainedOn) => number) => Math.min(...cases.map(pick));
  const most = (pick: (item: TrainedOn) => number) => Math.max(...cases.map(pick));
  const spans = cases.flatMap(({ organSpanMm }) => organSpanMm ?? []).sort((a, b) => a - b);
  return {
    intensities: [least(({ intensities }) => intensities[0]), most(({ intensities }) => intensities[1])],
    ...(cases.some(({ dimmest }) => dimmest !== undefined) && {
      dimmest: least(({ dimmest, intensities }) => dimmest ?? intensities[1]),
    }),
    windowed: cases.some(({ windowed }) => windowed),
    finestMm: perAxis((axis) => least(({ finestMm }) => finestMm[axis])),
    coarsestMm: perAxis((axis) => most(({ coarsestMm }) => coarsestMm[axis])),
    organSpanMm: spans[spans.length >> 1] ?? null,
  };
}

/** Merges the statistics from before and after fine-tuning. The span is `later`'s, as organs may be new. */
export function widenedBy(later: TrainedOn, earlier: TrainedOn | undefined): TrainedOn {
  return earlier ? { ...describeCohort([later, earlier]), organSpanMm: later.organSpanMm } : later;
}

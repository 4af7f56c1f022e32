import { type Finding, type Grid, TomokitError, type Vec3, perAxis } from '@tomokit/volume';
import { dot, gridOfAxes, times, unitNormal } from '../../geometry.js';
import { assertWithinLimits } from '../../limits.js';
import { evenIndices, stepsOf } from '../depths.js';
import type { Runs, Target } from './canvas.js';
import type { StatedSegment } from './header.js';

/** A Segmentation or an RT Structure Set that has been opened. */
export interface Drawing {
  readonly segments: readonly StatedSegment[];
  /** A grid fitted to the labels themselves. Contours have no voxel size, so they take one from `scan`. */
  ownGrid(scan?: Grid): Grid;
  /** Throws `grid-mismatch` unless it lies on the target's slices. */
  drawOn(target: Target): Promise<{ drawn: Map<number, Runs>; findings: Finding[] }>;
}

export const damaged = (fault: string): TomokitError =>
  new TomokitError('bad-input', `these labels are truncated or damaged: ${fault}; copy or export them again`);

export const needsScan = (reason: string): TomokitError =>
  new TomokitError(
    'bad-input',
    `${reason}, and its scan is not beside it; name that, as \`tomokit convert --scan\` does`,
  );

/** Parallel 2D images of one size, with their pixel steps and origins in RAS. */
interface Sheets {
  readonly columns: number;
  readonly rows: number;
  readonly across: Vec3;
  readonly down: Vec3;
  readonly origins: readonly Vec3[];
  readonly statedStepMm?: number;
}

/** An even grid through all sheets. The stated spacing is tried first, as empty ones are often omitted. */
export function gridThrough({ columns, rows, across, down, origins, statedStepMm = NaN }: Sheets): Grid {
  const normal = unitNormal(across, down);
  const sorted = origins.toSorted((a, b) => dot(a, normal) - dot(b, normal));
  const depths = sorted
    .map((origin) => dot(origin, normal))
    .filter((depth, i, all) => i === 0 || depth - all[i - 1] > 0.02);
  const lengthMm = depths.at(-1)! - depths[0];
  const steps = [statedStepMm, stepsOf(depths).reduce((a, b) => Math.min(a, b), Infinity)]
    .map((stepMm) => Math.round(lengthMm / stepMm))
    .find((count) => (count > 0 ? evenIndices(depths, count) : lengthMm === 0 && statedStepMm > 0));
  if (steps === undefined) throw needsScan('its slices form no even grid');
  const step = steps
    ? perAxis((row) => (sorted.at(-1)![row] - sorted[0][row]) / steps)
    : times(normal, statedStepMm);
  const size = [columns, rows, steps + 1] as const;
  assertWithinLimits(size, 1);
  return gridOfAxes(size, { steps: [across, down, step], origin: sorted[0] }, 'RAS');
}

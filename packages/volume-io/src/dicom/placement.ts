import {
  type Finding,
  type Grid,
  TomokitError,
  type Vec3,
  distanceBetween,
  isTomokitError,
  perAxis,
} from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { gridFindings, gridOfAxes, times, unitNormal } from '../geometry.js';
import { assertWithinLimits } from '../limits.js';
import { areEven, atEachPosition, depthsOf, evenIndices, roundingMm, stepsOf } from './depths.js';
import type { Slice } from './slice.js';
import { squaredAxes } from './square.js';

export interface Placement {
  readonly grid: Grid;
  /** Each slice's place along the grid's third axis: a whole number unless no even grid fits them all. */
  readonly indices: number[];
  readonly findings: Finding[];
}

const widestGapMm = 20;

const mm = (length: number): string => String(Number(length.toFixed(2)));

/** The coarsest even grid that has a plane at every slice, so that slices keep their values. */
function indicesOf(depths: number[]): number[] {
  const steps = stepsOf(depths).sort((a, b) => a - b);
  const lengthMm = depths[depths.length - 1] - depths[0];
  const finestMm = Math.max(steps[0], steps[steps.length >> 1] / 4);
  const most = Math.min((2 * lengthMm) / finestMm + 1, 2 ** 15);
  for (let count = steps.length; count <= most; count++) {
    const indices = evenIndices(depths, count);
    if (indices) return indices;
  }
  const count = Math.round(lengthMm / finestMm);
  return depths.map((depth) => ((depth - depths[0]) / lengthMm) * count);
}

/** Reports missing slices or uneven spacing. A change of slice thickness does not count as a gap. */
function spacingFindings(depths: number[], planes: number): Finding[] {
  const steps = stepsOf(depths);
  const usual = steps.toSorted((a, b) => a - b)[(steps.length - 1) >> 1];
  const isLike = (a: number, b: number): boolean => Math.abs(a - b) < 0.1 * b;
  const isGap = (step: number, i: number): boolean =>
    step > 1.5 * usual && (step > widestGapMm || !(isLike(steps[i - 1], step) || isLike(steps[i + 1], step)));
  const gaps = [...steps.keys()].filter((i) => isGap(steps[i], i));
  const named = (i: number): string =>
    `${mm(steps[i])} mm between slices ${i + 1} and ${i + 2} (at ${mm(depths[i])} and ${mm(depths[i + 1])} mm)`;
  const widest = gaps.find((i) => steps[i] > widestGapMm);
  if (widest !== undefined) {
    throw new TomokitError(
      'bad-input',
      `slices are missing: they are ${mm(usual)} mm apart, but there is a gap of ${named(widest)}, past the limit of ${widestGapMm} mm; export the series again`,
    );
  }
  if (gaps.length > 0) {
    const list =
      gaps.slice(0, 5).map(named).join(', ') + (gaps.length > 5 ? `, and ${gaps.length - 5} more` : '');
    const message = `slices seem to be missing: they are ${mm(usual)} mm apart, but there is a gap of ${list}; it is filled by interpolation`;
    return [warning('missing-slices', message)];
  }
  const range = `${mm(Math.min(...steps))} to ${mm(Math.max(...steps))} mm`;
  const message = `the ${depths.length} slices are unevenly spaced, ${range} apart; they are resampled to ${planes} even ones`;
  return [warning('uneven-spacing', message)];
}

/** Fits a grid to sorted slices. Its z axis follows their positions, so a gantry tilt stays as shear. */
export function placeSlices(slices: readonly Slice[]): Placement {
  const [first, last] = [slices[0], slices[slices.length - 1]];
  const { columns, rows, bitsAllocated } = first.pixels;
  assertWithinLimits([columns, rows, slices.length], bitsAllocated / 8);
  const [rowMm, columnMm] = first.plane.slice(6);
  const [alongRow, alongColumn, squareSpan] = squaredAxes(first, last);
  const [across, down] = [times(alongRow, columnMm), times(alongColumn, rowMm)];
  const gridOf = (planes: number, step: Vec3): Grid =>
    gridOfAxes([columns, rows, planes], { steps: [across, down, step], origin: first.position }, 'LPS');
  const single = gridOf(1, times(unitNormal(across, down), first.thicknessMm));
  if (slices.length === 1)
    return { grid: single, indices: [0], findings: gridFindings(single, 'slice positions') };

  const depths = depthsOf(slices);
  const positions = atEachPosition(slices).length;
  if (positions < slices.length) {
    throw new TomokitError(
      'unsupported',
      positions === 1
        ? `all ${slices.length} images lie at one position: they are one slice over time, or an anonymiser erased their positions`
        : `${slices.length} images lie at ${positions} positions, and nothing tells which belong together; export the one 3D volume that you need`,
    );
  }
  const span = perAxis((row) => last.position[row] - first.position[row]);
  slices.forEach(({ position }, i) => {
    const share = (depths[i] - depths[0]) / (depths[depths.length - 1] - depths[0]);
    const offMm = distanceBetween(
      position,
      perAxis((row) => first.position[row] + share * span[row]),
    );
    if (offMm > Math.max(2 * roundingMm, Math.min(rowMm, columnMm) / 2)) {
      throw new TomokitError(
        'unsupported',
        `the slices do not form one stack: slice ${i + 1} lies ${mm(offMm)} mm beside the line from the first to the last; export each stack as a series of its own`,
      );
    }
  });
  const indices = areEven(slices) ? [...slices.keys()] : indicesOf(depths);
  const planes = indices[indices.length - 1] + 1;
  const isEven = planes === slices.length && indices.every(Number.isInteger);
  const grid = gridOf(planes, times(squareSpan, 1 / (planes - 1)));
  const findings = [
    ...gridFindings(grid, 'slice positions'),
    ...(isEven ? [] : spacingFindings(depths, planes)),
  ];
  assertWithinLimits(grid.size, bitsAllocated / 8);
  return { grid, indices, findings };
}

export function canPlace(slices: readonly Slice[]): boolean {
  try {
    return Boolean(placeSlices(slices));
  } catch (error) {
    if (isTomokitError(error)) return false;
    throw error;
  }
}

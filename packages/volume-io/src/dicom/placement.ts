import { type Finding, type Grid, TomokitError, type Vec3, distanceBetween, perAxis } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { dot, gridFindings, gridOfAxes, times, unitNormal } from '../geometry.js';
import { assertWithinLimits } from '../limits.js';
import type { Slice } from './instance.js';

export interface Placement {
  readonly grid: Grid;
  /** Each slice's place along the grid's third axis: a whole number unless no even grid fits them all. */
  readonly indices: number[];
  readonly findings: Finding[];
}

/** Positions are often rounded to a tenth of a millimetre. */
const toleranceMm = 0.101;
const widestGapMm = 20;

const axisOf = ({ plane }: Slice, axis: 0 | 1): Vec3 => perAxis((row) => plane[3 * axis + row]);
const stepsOf = (depths: number[]): number[] => depths.slice(1).map((depth, i) => depth - depths[i]);
const mm = (length: number): string => String(Number(length.toFixed(2)));

/** Distances along the normal of the first slice. */
export function depthsOf(slices: readonly Slice[]): number[] {
  const normal = unitNormal(axisOf(slices[0], 0), axisOf(slices[0], 1));
  return slices.map(({ position }) => dot(position, normal));
}

export function inOrderOfPosition(slices: readonly Slice[]): Slice[] {
  const depths = depthsOf(slices);
  return [...slices.keys()].sort((a, b) => depths[a] - depths[b]).map((i) => slices[i]);
}

/** Of depths in rising order. */
export const positionCount = (depths: number[]): number =>
  1 + stepsOf(depths).filter((step) => step > 0.01).length;

/** Each depth's plane among `steps` + 1 even ones, if all lie on planes of their own. */
export function evenIndices(depths: number[], steps: number): number[] | undefined {
  const stepMm = (depths[depths.length - 1] - depths[0]) / steps;
  const indices: number[] = [];
  for (const depth of depths) {
    const exact = (depth - depths[0]) / stepMm;
    const index = Math.round(exact);
    if (!(Math.abs(exact - index) <= Math.min(0.25, toleranceMm / stepMm)) || index === indices.at(-1))
      return undefined;
    indices.push(index);
  }
  return indices;
}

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

/** A gap is a step well above the steps near it. A change of slice thickness is none. */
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

/** Places slices that are in order of position. The third axis runs through them, so a tilt stays as shear. */
export function placeSlices(slices: readonly Slice[]): Placement {
  const [first, last] = [slices[0], slices[slices.length - 1]];
  const { columns, rows, bitsAllocated } = first.pixels;
  assertWithinLimits([columns, rows, slices.length], bitsAllocated / 8);
  const [rowMm, columnMm] = first.plane.slice(6);
  const [across, down] = [times(axisOf(first, 0), columnMm), times(axisOf(first, 1), rowMm)];
  const gridOf = (planes: number, step: Vec3): Grid =>
    gridOfAxes([columns, rows, planes], { steps: [across, down, step], origin: first.position }, 'LPS');
  const single = gridOf(1, times(unitNormal(across, down), first.thicknessMm));
  if (slices.length === 1)
    return { grid: single, indices: [0], findings: gridFindings(single, 'slice positions') };

  const depths = depthsOf(slices);
  const positions = positionCount(depths);
  if (positions < slices.length) {
    throw new TomokitError(
      'unsupported',
      `this is a 4D series, or has slices twice: ${slices.length} images lie at ${positions} positions; export the one 3D volume that you need`,
    );
  }
  const span = perAxis((row) => last.position[row] - first.position[row]);
  slices.forEach(({ position }, i) => {
    const share = (depths[i] - depths[0]) / (depths[depths.length - 1] - depths[0]);
    const offMm = distanceBetween(
      position,
      perAxis((row) => first.position[row] + share * span[row]),
    );
    if (offMm > Math.max(2 * toleranceMm, Math.min(rowMm, columnMm) / 2)) {
      throw new TomokitError(
        'unsupported',
        `the slices do not form one stack: slice ${i + 1} lies ${mm(offMm)} mm beside the line from the first to the last`,
      );
    }
  });
  const indices = indicesOf(depths);
  const planes = indices[indices.length - 1] + 1;
  const isEven = planes === slices.length && indices.every(Number.isInteger);
  const grid = gridOf(planes, times(span, 1 / (planes - 1)));
  const findings = [
    ...gridFindings(grid, 'slice positions'),
    ...(isEven ? [] : spacingFindings(depths, planes)),
  ];
  assertWithinLimits(grid.size, bitsAllocated / 8);
  return { grid, indices, findings };
}

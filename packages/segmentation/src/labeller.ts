/// <reference lib="esnext.disposable" preserve="true" />
import type { Channels, MemoryOptions, PredictingMethod } from '@tomokit/training';
import {
  type AllowOptions,
  type Finding,
  type Grid,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
  voxelCount,
} from '@tomokit/volume';

/** The options of `label`. */
export interface LabellerOptions extends TaskOptions, MemoryOptions, AllowOptions {
  /** Gives the labels at this isotropic spacing, over the scan's field of view. Default: the scan's grid. */
  readonly spacingMm?: number;
}

/** What `label` found in a scan. */
export interface Labels {
  /** In the scan's axis order. */
  readonly labels: LabelMap<Uint8Array | Uint16Array>;
  /** What was looked for: regions, which may overlap, or chosen labels. Default: every label of the model. */
  readonly structures?: readonly { readonly name: string; readonly labels: readonly number[] }[];
  readonly findings: Finding[];
}

/** A segmentation model on the active backend. */
export interface Labeller extends Disposable {
  label(scan: Channels, options?: LabellerOptions): Promise<Labels>;
  /** Frees the weights. */
  dispose(): void;
}

/** A Method whose models label scans. */
export type SegmentingMethod = PredictingMethod<Labeller>;

/** Refuses a grid of more than 2³⁰ voxels. */
export function checkVoxelCount(grid: Pick<Grid, 'size'>, advice: string): void {
  if (voxelCount(grid) <= 2 ** 30) return;
  throw new TomokitError('too-large', `a grid of ${grid.size.join('×')} has over 2³⁰ voxels: ${advice}`);
}

/** The grid itself, or one of exactly `sideMm` with the same centre and axes. */
export function outputGrid(grid: Grid, sideMm: number | undefined): Grid {
  if (sideMm === undefined) return grid;
  if (!(sideMm > 0 && Number.isFinite(sideMm))) {
    throw new TomokitError('bad-argument', `a spacing is a positive number of millimetres, not ${sideMm}`);
  }
  const scale = perAxis((axis) => sideMm / spacingMm(grid.affine)[axis]);
  const size = perAxis((axis) => Math.max(1, Math.round(grid.size[axis] / scale[axis])));
  checkVoxelCount({ size }, 'choose a larger spacing');
  const shift = perAxis((axis) => (grid.size[axis] - 1 - (size[axis] - 1) * scale[axis]) / 2);
  return { size, affine: multiplyAffines(grid.affine, scalingAffine(scale, shift)) };
}

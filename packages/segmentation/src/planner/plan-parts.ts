import type { Vec3 } from '@tomokit/volume';
import type { SlidingWindowConfig } from '../sliding-window/config.js';

export type Plan = Omit<SlidingWindowConfig, 'labels'>;

/** What a plan is made round. */
export interface PlanChoices {
  readonly labels: readonly string[];
  /** The user's own. */
  readonly spacingMm?: Vec3;
  readonly patchVoxels?: Vec3;
}

/** A U-Net's stages, finest first, along x, y and z. */
export interface Layout {
  readonly strides: readonly Vec3[];
  readonly kernels: readonly Vec3[];
  readonly multiple: Vec3;
  readonly patchVoxels: Vec3;
}

export const product = (values: readonly number[]): number => values.reduce((a, b) => a * b, 1);
export const reversed = ([x, y, z]: Vec3): Vec3 => [z, y, x];

/** Mirroring in prediction and in training, along those of `axes` whose letter matches. */
export function mirroring(
  axes: string,
  letters: RegExp,
): { mirrorAxes: (0 | 1 | 2)[]; mirror: { axes: string } } {
  const mirrorAxes = ([0, 1, 2] as const).filter((axis) => letters.test(axes[axis]));
  return { mirrorAxes, mirror: { axes: mirrorAxes.map((axis) => 'xyz'[axis]).join('') } };
}

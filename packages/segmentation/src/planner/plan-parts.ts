import type { Vec3 } from '@tomokit/volume';
import type { SlidingWindowConfig } from '../sliding-window/config.js';

export type Plan = Omit<SlidingWindowConfig, 'labels'>;

/** The fixed choices that a plan must fit. */
export interface PlanChoices {
  readonly labels: readonly string[];
  /** Set only if the user chose it, as is `patchVoxels`. */
  readonly spacingMm?: Vec3;
  readonly patchVoxels?: Vec3;
  readonly steps?: number;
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

/** 0 for left-right, 1 for front-back and 2 for up-down. */
export const directionOf = (letter: string): number => 'RLAPSI'.indexOf(letter) >> 1;

/** The axes that training mirrors along; 0 is x. */
export function mirroredAxes({ training }: SlidingWindowConfig): number[] {
  const { axes = '', probability }: { axes?: string; probability?: number } = {
    ...training.augmentation?.mirror,
  };
  return probability === 0 ? [] : [0, 1, 2].filter((axis) => String(axes).includes('xyz'[axis]));
}

/** Mirroring in prediction and in training, along those of `axes` whose direction allows it. */
export function mirroring(
  axes: string,
  allows: (direction: number) => boolean,
): { mirrorAxes: (0 | 1 | 2)[]; mirror: { axes: string } } {
  const mirrorAxes = ([0, 1, 2] as const).filter((axis) => allows(directionOf(axes[axis])));
  return { mirrorAxes, mirror: { axes: mirrorAxes.map((axis) => 'xyz'[axis]).join('') } };
}

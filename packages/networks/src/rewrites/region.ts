import type { Padding } from '@tomokit/ops3d';

/** A box of voxels: where it starts and ends (exclusive) along z, y and x. */
export type Region = readonly (readonly [start: number, end: number])[];

export const regionOf = ({ shape }: { shape: readonly number[] }): Region =>
  shape.slice(1, 4).map((side) => [0, side]);

export const sidesIn = (region: Region): number[] => region.map(([start, end]) => end - start);

/** What a convolution with this padding reads to give `region`, zeros included. */
export const grow = (region: Region, padding: Padding): Region =>
  region.map(([start, end], axis) => [start - padding[axis][0], end + padding[axis][1]]);

/** The padding with which a convolution of a tensor that covers `held` reads exactly `read`. */
export const paddingFor = (held: Region, read: Region): Padding =>
  held.map(([start, end], axis) => [start - read[axis][0], read[axis][1] - end]);

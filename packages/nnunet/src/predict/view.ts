// A scan as a stage sees it: in its axis order, and cropped. From here on, axes are a volume's: x, y, z.
import type { Box } from '@tomokit/patch-sampler';
import { cropTo, nonzeroBox, uncrop } from '@tomokit/transforms/internal';
import {
  type Grid,
  type LabelMap,
  type Vec3,
  type Volume,
  axisCodes,
  perAxis,
  reorientLike,
  spacingMm,
} from '@tomokit/volume';
import { roundHalfToEven, withAxesOf } from '@tomokit/volume/internal';
import type { Stage } from '../settings.js';

export interface View {
  readonly channels: readonly Volume[];
  readonly spacingMm: Vec3;
  /** Takes a volume on the scan's grid into this view. */
  enter<Voxels extends Volume | LabelMap>(volume: Voxels): Voxels;
  /** Takes a volume of this view back to the scan's grid. */
  leave<Voxels extends Volume | LabelMap>(volume: Voxels): Voxels;
}

/** The spacing as a NIfTI header's float32 has it. Its last digit decides how a size of n + ½ is rounded. */
export function headerSpacingMm({ affine, source }: Grid): Vec3 {
  const spacing = spacingMm(affine);
  if (!source) return spacing;
  // The columns of an oblique affine are a digit or two off in length.
  const tidy = (mm: number) => (Math.abs(+mm.toPrecision(5) / mm - 1) < 1.5e-7 ? +mm.toPrecision(5) : mm);
  return perAxis((axis) => Math.fround(tidy(spacing[axis])));
}

/** Which of x, y and z in RAS an axis code runs along. */
export const worldAxisOf = (code: string): number => 'RLAPSI'.indexOf(code) >> 1;

export function viewOf(channels: readonly Volume[], { axes, transpose }: Stage): View {
  const [scan] = channels;
  const stored = axisCodes(scan.affine);
  const codes = perAxis((axis) => 2 - transpose[2 - axis]).map((axis) => (axes ?? stored)[axis]);
  const from = codes.map((code) => [...stored].map(worldAxisOf).indexOf(worldAxisOf(code)));
  const affine = scan.affine.map((value, at) =>
    at % 4 === 3
      ? value
      : scan.affine[at - (at % 4) + from[at % 4]] * (stored.includes(codes[at % 4]) ? 1 : -1),
  );
  const order = { size: perAxis((axis) => scan.size[from[axis]]), affine };
  const turned = channels.map((channel) => withAxesOf(channel, order));
  const box: Box = nonzeroBox(turned) ?? { start: [0, 0, 0], size: order.size };
  return {
    channels: turned.map((channel) => cropTo(channel, box)),
    spacingMm: perAxis((axis) => headerSpacingMm(scan)[from[axis]]),
    enter: (volume) => cropTo(withAxesOf(volume, order), box),
    leave: (volume) => reorientLike(uncrop(volume, box.start, order.size), scan),
  };
}

/** The voxels that a stage's network works on. */
export function networkVoxels(view: View, stage: Stage): { size: Vec3; spacingMm: Vec3 } {
  const target = perAxis((axis) => stage.spacingMm[2 - axis] ?? view.spacingMm[axis]);
  const exact = perAxis((axis) => (view.spacingMm[axis] / target[axis]) * view.channels[0].size[axis]);
  return { size: perAxis((axis) => Math.max(1, roundHalfToEven(exact[axis]))), spacingMm: target };
}

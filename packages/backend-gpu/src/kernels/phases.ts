import * as tf from '@tensorflow/tfjs-core';
import {
  type Padding,
  type PhasesArgs,
  blockViews,
  convolve,
  convolvedSize,
  identity,
  viewFrom,
  wholeView,
} from '@tomokit/ops3d/kernels';
import { mapViews } from '../programs/elementwise.js';
import { planConvolution } from '../programs/winograd-plan.js';
import { activeBackend, emptyTensor } from '../run/backend.js';

/** Runs the eight phases as one convolution with all their outputs, so that the input is transformed once. */
export function convolvePhasesAsOne({ x, phases }: PhasesArgs): tf.Tensor5D | undefined {
  const { shape } = phases[0].filter;
  const [taps, , , , outputs] = shape;
  const sizeWith = (padding: Padding) => convolvedSize(x, [taps, taps, taps], { padding });
  const size = sizeWith(phases[0].padding);
  const suits =
    phases.length === 8 &&
    x.rank === 5 &&
    Math.min(...size) > 0 &&
    [2, 3].includes(taps) &&
    phases.every(
      (phase) =>
        [x, phase.filter].every(({ dtype }) => dtype === 'float32') &&
        tf.util.arraysEqual(phase.filter.shape, [taps, taps, taps, x.shape[4]!, outputs]) &&
        tf.util.arraysEqual(sizeWith(phase.padding), size),
    );
  if (!suits) return undefined;

  const widest = (axis: number, side: number) =>
    Math.max(...phases.map(({ padding }) => padding[axis][side]));
  const padding = [0, 1, 2].map((axis) => [widest(axis, 0), widest(axis, 1)] as const);
  // The phases' regions differ by a voxel. On a small grid, covering them all costs more than it saves.
  const costOf = (size: number[], outputs: number) =>
    planConvolution({ batch: x.shape[0], size, taps: [taps, taps, taps], inputs: x.shape[4]!, outputs }).cost;
  if (costOf(sizeWith(padding), 8 * outputs) > 8 * costOf(size, outputs)) return undefined;

  const filters = phases.map(({ filter }) => filter);
  const filter = activeBackend().derived(filters, 'phases', shape.with(4, 8 * outputs), (joined) => {
    const places = filters.map((_, i) => viewFrom(joined, [0, 0, 0, 0, i * outputs]));
    mapViews(identity, shape, filters.map(wholeView), places);
  });
  const all = convolve({ inputs: [x], filter, padding });
  const shares = phases.map((phase, i) =>
    viewFrom(all, [0, ...padding.map(([before], axis) => before - phase.padding[axis][0]), i * outputs]),
  );
  const y = emptyTensor([x.shape[0], ...size.map((length) => 2 * length), outputs]);
  mapViews(identity, [x.shape[0], ...size, outputs], shares, blockViews(y, [2, 2, 2]));
  return y as tf.Tensor5D;
}

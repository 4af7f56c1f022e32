// A decoder level upsamples by a transposed convolution, concatenates the skip, and convolves both. With no
// activation between them, the two convolutions equal eight 2³ convolutions of the coarse grid, one for each
// place in a 2×2×2 block. That takes under half the work, and the upsampled tensor is never made.
import * as tf from '@tensorflow/tfjs-core';
import { type Activation, type Padding, conv3d, conv3dPhases, linear } from '@tomokit/ops3d';
import { isActive } from '../layers/activation.js';
import { convLayer, tilePoints, upConvLayer } from '../layers/convolution.js';
import {
  type Holding,
  type Layer,
  type Value,
  apply,
  channelsOf,
  derive,
  operandsOf,
  sizeOf,
} from '../value.js';
import { type Region, grow, paddingFor, regionOf, sidesIn } from './region.js';
import { type Inner, isMadeBy } from './rewrite.js';

type MergedJoin = {
  /** By the parity of the output's z, y and x. */
  readonly phases: tf.Tensor[];
  /** For the skip and a channel of ones, which adds the upsampling's bias everywhere but in the padding. */
  readonly filter: tf.Tensor;
  /** The same for a region that reads no padding, where that channel adds a constant. */
  readonly inside: { filter: tf.Tensor; bias: tf.Tensor };
};

/** The regions that the coarse grid and the skip cover, and the region to compute. */
type JoinRegions = Record<'coarse' | 'skip' | 'wanted', Region>;

export const joinReach: Padding = [1, 1, 1].map((reach) => [reach, reach]);

const digits = (index: number, base: number): number[] =>
  [base * base, base, 1].map((place) => Math.floor(index / place) % base);

/** `[phase and merged tap, upsampling tap and convolution tap]`: 1 where the pair adds to that merged tap. */
function tapTable(): tf.TensorBuffer<tf.Rank.R2> {
  const table = tf.buffer<tf.Rank.R2>([8 * 8, 8 * 27]);
  const flat = (bits: number[]): number => 4 * bits[0] + 2 * bits[1] + bits[2];
  for (let phase = 0; phase < 8; phase++)
    for (let tap = 0; tap < 27; tap++) {
      const parity = digits(phase, 2);
      const source = digits(tap, 3).map((offset, axis) => parity[axis] + offset + 1);
      const merged = flat(source.map((fine, axis) => (fine >> 1) - parity[axis]));
      table.set(1, 8 * phase + merged, 27 * flat(source.map((fine) => fine & 1)) + tap);
    }
  return table;
}
let taps: tf.TensorBuffer<tf.Rank.R2> | undefined;

/** Merges an upsampling of [2, 2, 2, middle, in] with a convolution of [3, 3, 3, middle + skip, out]. */
function mergeFilters(upFilter: tf.Tensor, upBias: tf.Tensor, filter: tf.Tensor): MergedJoin {
  const [middle, inputs] = upFilter.shape.slice(3);
  const [joined, outputs] = filter.shape.slice(3);
  const [ofEnlarged, ofSkip] = tf.split(
    tf.reshape(filter, [27, joined, outputs]),
    [middle, joined - middle],
    1,
  );
  const right = tf.reshape(tf.transpose(ofEnlarged, [1, 0, 2]), [middle, -1]);
  const products = linear(tf.transpose(tf.reshape(upFilter, [8, middle, inputs]), [0, 2, 1]), right);
  const byPair = tf.transpose(tf.reshape(products, [8, inputs, 27, outputs]), [0, 2, 1, 3]);
  const merged = linear((taps ??= tapTable()).toTensor(), tf.reshape(byPair, [8 * 27, -1]));
  const ofOnes = tf.reshape(linear(upBias, right), [27, 1, outputs]);
  return {
    phases: tf.split(merged, 8).map((phase) => tf.reshape(phase, [2, 2, 2, inputs, outputs])),
    filter: tf.reshape(tf.concat([ofSkip, ofOnes], 1), [3, 3, 3, -1, outputs]),
    inside: { filter: tf.reshape(ofSkip, [3, 3, 3, -1, outputs]), bias: tf.sum(ofOnes, [0, 1]) },
  };
}

function enlargedShare(x: tf.Tensor, phases: tf.Tensor[], { coarse, wanted }: JoinRegions): tf.Tensor {
  const counts = wanted.map(([start, end]) => Math.ceil((end - start) / 2));
  const parts = phases.map((_, place) => {
    const firsts = digits(place, 2).map((offset, axis) => wanted[axis][0] + offset);
    const phase = firsts.reduce((index, first) => 2 * index + (first & 1), 0);
    const read = firsts.map((first, axis) => [(first - 1) >> 1, ((first + 1) >> 1) + counts[axis]] as const);
    return { filter: phases[phase], padding: paddingFor(coarse, read) };
  });
  const [made, sides] = [conv3dPhases({ x, phases: parts }), sidesIn(wanted)];
  return sides.some((side) => side % 2) ? tf.slice(made, 0, [-1, ...sides, -1]) : made;
}

type JoinOperands = { coarse: Value; skip: Value; merged: Holding<MergedJoin>; bias?: Value };

/** Without `regions`, the coarse grid, the skip and the output are all uncropped. */
export const joinLayer: Layer<JoinOperands, Activation & { channels: number; regions?: JoinRegions }> = {
  shape: ({ skip }, { channels, regions }) => [
    skip.shape[0],
    ...sidesIn(regions?.wanted ?? regionOf(skip)),
    channels,
  ],
  run({ coarse, skip, merged: { phases, filter, inside }, bias }, { settings }) {
    const whole = { coarse: regionOf(coarse), skip: regionOf(skip), wanted: regionOf(skip) };
    const { relu, leakyRelu, regions = whole } = settings;
    const residual = tf.tidy(() => enlargedShare(coarse, phases, regions));
    const padding = paddingFor(regions.skip, grow(regions.wanted, joinReach));
    const options = { relu, leakyRelu, residual, padding, bias };
    if (padding.flat().every((zeros) => zeros <= 0))
      return conv3d(skip, inside.filter, { ...options, bias: tf.add(inside.bias, bias ?? 0) });
    return conv3d([skip, tf.fill(skip.shape.with(4, 1), 1)], filter, options);
  },
  prepared: ({ operands: { coarse, skip }, shape }) =>
    shape[4] *
    (8 * tilePoints([2, 2, 2], coarse.shape) * channelsOf(coarse) +
      tilePoints([3, 3, 3], shape) * channelsOf(skip)),
  saves: (value) => [...operandsOf(value), ...(isActive(value.settings) ? [value] : [])],
  scratch: ({ shape, operands: { skip } }) => sizeOf(shape) + sizeOf(skip.shape.with(4, 1)),
};

/** Training merges the filters anew at each step, which costs as much as 216 voxels for each channel. */
export const mergingPays = (skip: Value): boolean => sizeOf(skip.shape) > 216 * channelsOf(skip) ** 2;

/** Merges a decoder level, unless its upsampling reduces channels, as nnU-Net's does: that is slower. */
export function mergeJoin(
  value: Value,
  inner: Inner,
  pays: (skip: Value) => boolean = () => true,
): Value | undefined {
  if (!isMadeBy(value, convLayer) || value.operands.x.length !== 2) return undefined;
  const {
    x: [enlarged, skip],
    filter,
    bias,
    residual,
  } = value.operands;
  const { stride, norm, relu, leakyRelu } = value.settings;
  const up = inner(enlarged, upConvLayer);
  if (!up?.operands.bias || norm || residual || !pays(skip)) return undefined;
  const { x: coarse, filter: upFilter, bias: upBias } = up.operands;
  const sizes = [upFilter.shape, filter.shape, stride].map((shape) => shape.slice(0, 3).join(''));
  if (sizes.join() !== '222,333,111' || channelsOf(coarse) > channelsOf(up)) return undefined;

  const channels = channelsOf(value);
  const size = (64 * channelsOf(coarse) + 54 * channelsOf(skip)) * channels;
  const merged = derive({ upFilter, upBias, filter }, [size], (each) =>
    mergeFilters(each.upFilter, each.upBias, each.filter),
  );
  return apply(
    joinLayer,
    { coarse, skip, merged: merged as Holding<MergedJoin>, bias },
    { relu, leakyRelu, channels },
  );
}

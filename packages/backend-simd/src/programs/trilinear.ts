import type * as tf from '@tensorflow/tfjs-core';
import {
  type Outside,
  type ResampleArgs,
  type SampleArgs,
  type SampleGradientArgs,
  filledTensor,
} from '@tomokit/ops3d/kernels';
import {
  FLOAT_BYTES,
  LANES,
  Int,
  VECTOR_BYTES,
  Vec,
  loop,
  range,
  vectorLanes,
  vectorsOf,
  when,
  withLanes,
} from '@tomokit/wasm-emit';
import { emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { engine } from '../kernels/stock.js';
import { GROUP_CHANNELS, inChannelGroups, part } from './split.js';

type Plan = { channels: number; outside: Outside };
type Corner = { address: Int; weight: Vec };

export const POSITION_BYTES = 3 * FLOAT_BYTES;
const TASK_POSITIONS = 512;

/** Two vectors over x, y and z: the grid's lengths, and its strides in bytes. */
export function describeGrid([depth, height, width, channels]: readonly number[]): Int32Array {
  const voxel = channels * FLOAT_BYTES;
  return Int32Array.of(width, height, depth, 1, voxel, width * voxel, height * width * voxel, 0);
}

/** A vector whose lanes are x, y and z. */
export const loadAxes = (address: Int, offset = 0): Vec => withLanes(LANES, () => Vec.load(address, offset));

/** The voxels below and above a position: their byte offsets and weights. Each lane is an axis or a position. */
function sidesOf(
  outside: Outside,
  position: Vec,
  lengths: Vec,
  strides: Vec,
): { offsets: Vec; weights: Vec }[] {
  // In this order a NaN becomes −1, so that no position can address memory outside the grid.
  const near = Vec.of(-1).atLeast(position).atMost(lengths);
  const below = near.floor();
  const fraction = near.sub(below);
  return [Vec.of(1).sub(fraction), fraction].map((weights, side) => {
    const wanted = side ? below.add(1) : below;
    const inside = wanted.atLeast(0).atMost(lengths.sub(1));
    return {
      offsets: inside.toInt().intMul(strides),
      weights: outside === 'zero' ? weights.and(inside.equals(wanted)) : weights,
    };
  });
}

/** Emits what all positions share, and returns the emitter of one position's eight corners. */
export function cornerFinder(
  { channels, outside }: Plan,
  grid: Int,
  geometry: Int,
): (position: Vec) => Corner[] {
  const lengths = loadAxes(geometry).intToFloat();
  const strides = loadAxes(geometry, VECTOR_BYTES);
  return (position) => {
    const sides = withLanes(LANES, () => sidesOf(outside, position, lengths, strides));
    const [xs, ys, zs] = range(3).map((axis) =>
      sides.map(({ offsets, weights }) => ({
        address: offsets.intLane(axis),
        weight: withLanes(channels, () => weights.spread(axis)),
      })),
    );
    const cross = (first: Corner[], second: Corner[]): Corner[] =>
      first.flatMap((a) =>
        second.map((b) => ({ address: a.address.add(b.address), weight: a.weight.mul(b.weight) })),
      );
    return cross(
      cross(
        zs.map((z) => ({ ...z, address: grid.add(z.address) })),
        ys,
      ),
      xs,
    );
  };
}

/** For a single channel: each lane interpolates one position. `coordinates` holds their x, y and z. */
function interpolateLanes(outside: Outside, grid: Int, geometry: Int, coordinates: Vec[]): Vec {
  const sides = coordinates.map((position, axis) => {
    const [length, stride] = [0, VECTOR_BYTES].map((offset) =>
      Vec.loadSplat(geometry, offset + axis * FLOAT_BYTES),
    );
    return sidesOf(outside, position, length.intToFloat(), stride);
  });
  const along = (axis: number, base?: Vec): Vec => {
    if (axis < 0) return Vec.gather((lane) => grid.add(base!.intLane(lane)));
    const [low, high] = sides[axis].map(({ offsets }) => along(axis - 1, base?.intAdd(offsets) ?? offsets));
    return high.mulAdd(sides[axis][1].weights, low.mul(sides[axis][0].weights));
  };
  return along(2);
}

/** Loops over `count` positions: with one channel, a vector of them at a time. The last may overlap. */
function eachPosition(
  count: Int,
  channels: number,
  many: (first: Int) => void,
  one: (index: Int) => void,
): void {
  if (channels > 1) return loop(count, one);
  const lanes = vectorLanes();
  when(count.below(lanes), () => loop(count, one));
  when(Int.of(lanes - 1).below(count), () => loop(count, (i) => many(i.min(count.sub(lanes))), lanes));
}

export function interpolate(channels: number, corners: readonly Corner[], target: Int, residual?: Int): void {
  inChannelGroups(channels, channels, (group, floats) => {
    for (const { offset, lanes } of vectorsOf(floats)) {
      corners
        .reduce(
          (sum, { address, weight }) => Vec.load(address.add(group), offset).mulAdd(weight, sum),
          residual ? Vec.load(residual.add(group), offset) : Vec.of(0),
        )
        .store(target.add(group), offset, lanes);
    }
  });
}

type PointArgs = {
  grid: tf.Tensor;
  geometry: Int32Array;
  positions: tf.Tensor;
  values: tf.Tensor;
  residual?: tf.Tensor;
  count: number;
};

const sampleProgram = defineProgram<Plan, PointArgs>(({ channels, outside }, { task, args }) => {
  const cornersOf = cornerFinder({ channels, outside }, args.grid, args.geometry);
  const points = part(task, TASK_POSITIONS, args.count);
  const positions = args.positions.step(points.first, POSITION_BYTES);
  const rowOf = (i: Int): Int => points.first.add(i).mul(channels * FLOAT_BYTES);
  eachPosition(
    points.length,
    channels,
    (i) => {
      const first = positions.step(i, POSITION_BYTES);
      const coordinates = range(3).map((axis) =>
        Vec.gather((lane) => first.add(lane * POSITION_BYTES), axis * FLOAT_BYTES),
      );
      const values = interpolateLanes(outside, args.grid, args.geometry, coordinates);
      (args.residual ? values.add(Vec.load(args.residual.add(rowOf(i)))) : values).store(
        args.values.add(rowOf(i)),
      );
    },
    (i) => {
      const corners = cornersOf(loadAxes(positions.step(i, POSITION_BYTES)));
      interpolate(channels, corners, args.values.add(rowOf(i)), args.residual?.add(rowOf(i)));
    },
  );
});

export function sampleAtPositions({ grid, positions, outside, residual }: SampleArgs): tf.Tensor {
  const [count, channels] = [positions.shape[0], grid.shape[3]!];
  const values = emptyTensor([count, channels]);
  const args = { grid, geometry: describeGrid(grid.shape), positions, values, residual, count };
  sampleProgram({ channels, outside }, Math.ceil(count / TASK_POSITIONS), args);
  return values;
}

// Several positions may add to the same voxel, so tasks split the channels, not the positions.
const splatProgram = defineProgram<Plan, PointArgs>(({ channels, outside }, { task, args }) => {
  const own = part(task, GROUP_CHANNELS, channels);
  const cornersOf = cornerFinder(
    { channels, outside },
    args.grid.step(own.first, FLOAT_BYTES),
    args.geometry,
  );
  inChannelGroups(own.length, channels, (_, floats) =>
    loop(args.count, (point) => {
      const source = args.values.step(point, channels * FLOAT_BYTES).step(own.first, FLOAT_BYTES);
      for (const { address, weight } of cornersOf(loadAxes(args.positions.step(point, POSITION_BYTES)))) {
        for (const { offset, lanes } of vectorsOf(floats)) {
          Vec.load(source, offset).mulAdd(weight, Vec.load(address, offset)).store(address, offset, lanes);
        }
      }
    }),
  );
});

export function splatAtPositions({ dy, positions, gridShape, outside }: SampleGradientArgs): tf.Tensor {
  const [count, channels] = dy.shape;
  const grid = filledTensor(engine, gridShape, 0);
  const args = { grid, geometry: describeGrid(gridShape), positions, values: dy, count };
  splatProgram({ channels, outside }, Math.ceil(channels / GROUP_CHANNELS), args);
  return grid;
}

type AffineArgs = {
  grid: tf.Tensor;
  geometry: Int32Array;
  axes: Float32Array;
  values: tf.Tensor;
  size: number[];
};

const resampleProgram = defineProgram<Plan, AffineArgs>(({ channels, outside }, { task, args }) => {
  const cornersOf = cornerFinder({ channels, outside }, args.grid, args.geometry);
  const [width, height] = args.size;
  const [z, y] = task.unravel(height);
  const [alongX, alongY, alongZ, origin] = range(4).map((column) =>
    loadAxes(args.axes, column * VECTOR_BYTES),
  );
  const start = origin.add(alongZ.mul(Vec.ofInt(z))).add(alongY.mul(Vec.ofInt(y)));
  const positionAt = (x: Int): Vec => start.add(alongX.mul(Vec.ofInt(x)));
  const targetOf = (x: Int): Int => args.values.step(x.step(task, width), channels * FLOAT_BYTES);
  eachPosition(
    width,
    channels,
    (x) => {
      const xs = Vec.ofInt(x).add(Vec.ofLanes(range(vectorLanes())));
      const coordinates = range(3).map((axis) => start.spread(axis).add(alongX.spread(axis).mul(xs)));
      interpolateLanes(outside, args.grid, args.geometry, coordinates).store(targetOf(x));
    },
    (x) => interpolate(channels, cornersOf(positionAt(x)), targetOf(x)),
  );
});

export function sampleThroughAffine({ grid, affine, size, outside }: ResampleArgs): tf.Tensor {
  const channels = grid.shape[3]!;
  const values = emptyTensor([...size.toReversed(), channels]);
  const axes = Float32Array.from(affine, (_, i) => affine[4 * (i % 4) + Math.floor(i / 4)]);
  const args = { grid, geometry: describeGrid(grid.shape), axes, values, size: [size[0], size[1]] };
  resampleProgram({ channels, outside }, size[1] * size[2], args);
  return values;
}

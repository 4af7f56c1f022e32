import * as tf from '@tensorflow/tfjs-core';
import type { Outside, ResampleArgs, SampleArgs, SampleGradientArgs } from '@tomokit/ops3d/kernels';
import { emptyTensor } from '../run/backend.js';
import { ITEM_THREADS, defineProgram, groupsFor, vectorsIn } from '../run/program.js';
import { finishFunction } from './finish.js';

/** WGSL for the position of `point`, as z, y, x. */
export const listedPosition =
  'vec3f(positions[3 * point + 2], positions[3 * point + 1], positions[3 * point])';

/** WGSL that runs `visit` with the `voxel` and `weight` of each corner round `position`, unless outside. */
export const eachCorner = (outside: Outside, visit: string): string => `{
  let near = clamp(position, vec3f(-1), vec3f(args.size));
  let below = floor(near);
  for (var corner = 0; corner < 8; corner++) {
    let side = vec3i(corner >> 2, (corner >> 1) & 1, corner & 1);
    let weights = select(1 - (near - below), near - below, side > vec3i());
    let weight = weights[0] * weights[1] * weights[2];
    let place = vec3i(below) + side;
    let voxel = voxelAt(0, ${outside === 'clamp' ? 'clamp(place, vec3i(), args.size - 1)' : 'place'}, args.size);
    if (voxel >= 0) { ${visit} }
  }
}`;

const affinePosition = `
  var rest = point;
  let index = vec3f(digits(&rest, args.counts));
  let position = index[2] * args.perX + index[1] * args.perY + index[0] * args.perZ + args.origin;`;

const reading = defineProgram<Outside>('sample', (outside, isBound) => ({
  threads: ITEM_THREADS,
  declarations: finishFunction(isBound),
  body: `
    if (item >= args.items) { return; }
    var point = item;
    let channel = 4 * digit(&point, (args.channels + 3) >> 2);
    let count = args.channels - channel;
    ${isBound('positions') ? `let position = ${listedPosition};` : affinePosition}
    var sum = vec4f();
    ${eachCorner(outside, 'sum += weight * read_grid(voxel * args.channels + channel, count);')}
    finish(point * args.channels + channel, channel, count, sum);`,
}));

export function sampleAtPositions({ grid, positions, outside, residual }: SampleArgs): tf.Tensor {
  const channels = grid.shape[3]!;
  const y = emptyTensor([positions.shape[0], channels]);
  const items = positions.shape[0] * vectorsIn(channels);
  const ints = { items, channels, size: grid.shape.slice(0, 3) };
  reading(outside, { groups: groupsFor(items), reads: { grid, positions, residual }, writes: { y }, ints });
  return y;
}

export function sampleThroughAffine({ grid, affine, size, outside }: ResampleArgs): tf.Tensor {
  const [channels, counts] = [grid.shape[3]!, size.toReversed()];
  const y = emptyTensor([...counts, channels]);
  const items = (y.size / channels) * vectorsIn(channels);
  const [perX, perY, perZ, origin] = [0, 1, 2, 3].map((column) =>
    [8, 4, 0].map((row) => affine[row + column]),
  );
  reading(outside, {
    groups: groupsFor(items),
    reads: { grid },
    writes: { y },
    ints: { items, channels, size: grid.shape.slice(0, 3), counts },
    floats: { perX, perY, perZ, origin },
  });
  return y;
}

// Atomic adds come in any order, so float sums would not be reproducible. The sums are therefore fixed-point,
// in two int32 words, relative to each channel's `bounds`, which no sum can exceed.
const HIGH_UNITS = 2 ** 30;

const splatting = defineProgram<Outside>('splat', (outside) => ({
  threads: ITEM_THREADS,
  body: `
    if (item >= args.items) { return; }
    var point = item;
    let channel = digit(&point, args.channels);
    if (bounds[channel] == 0) { return; }
    let units = dy[item] / bounds[channel] * ${HIGH_UNITS}.0;
    let position = ${listedPosition};
    ${eachCorner(
      outside,
      `let at = 2 * (voxel * args.channels + channel);
      let high = round(weight * units);
      atomicAdd(&sums[at], i32(high));
      atomicAdd(&sums[at + 1], i32(round((weight * units - high) * args.lowUnits)));`,
    )}`,
}));

const toFloats = defineProgram<null>('splat sums', () => ({
  threads: ITEM_THREADS,
  body: `
    if (item >= args.items) { return; }
    let units = f32(sums[2 * item]) + f32(sums[2 * item + 1]) / args.lowUnits;
    grid[item] = units / ${HIGH_UNITS}.0 * bounds[item % args.channels];`,
}));

export function splatAtPositions({ dy, positions, gridShape, outside }: SampleGradientArgs): tf.Tensor {
  const [grid, channels] = [emptyTensor(gridShape), gridShape[3]];
  const bounds = { tensor: tf.sum(tf.abs(dy), 0), type: 'f32' } as const;
  const sums = tf.fill([2 * grid.size], 0, 'int32');
  const floats = { lowUnits: HIGH_UNITS / (8 * dy.shape[0]) };
  splatting(outside, {
    groups: groupsFor(dy.size),
    reads: { dy: { tensor: dy, type: 'f32' }, positions, bounds },
    writes: { sums: { tensor: sums, type: 'atomic<i32>' } },
    ints: { items: dy.size, channels, size: gridShape.slice(0, 3) },
    floats,
  });
  toFloats(null, {
    groups: groupsFor(grid.size),
    reads: { sums, bounds },
    writes: { grid: { tensor: grid, type: 'f32' } },
    ints: { items: grid.size, channels },
    floats,
  });
  return grid;
}

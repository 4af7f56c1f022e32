import * as tf from '@tensorflow/tfjs-core';
import type { Outside, ResampleArgs, SampleArgs, SampleGradientArgs } from '@tomokit/ops3d/kernels';
import { emptyTensor } from '../run/backend.js';
import { ITEM_THREADS, defineProgram, groupsFor, vectorsIn } from '../run/program.js';
import { finishFunction } from './finish.js';

/** The position of `point` as z, y, x. */
export const listedPosition =
  'vec3f(positions[3 * point + 2], positions[3 * point + 1], positions[3 * point])';

/** Runs `visit` with the `voxel` and `weight` of each corner round `position` that counts. */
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

// WGSL has no atomic addition of floats. The order of the additions, and so their rounding, varies.
const splatting = defineProgram<Outside>('splat', (outside) => ({
  threads: ITEM_THREADS,
  declarations: `
    fn addTo(at: i32, value: f32) {
      var seen = atomicLoad(&grid[at]);
      loop {
        let swap = atomicCompareExchangeWeak(&grid[at], seen, bitcast<u32>(bitcast<f32>(seen) + value));
        if (swap.exchanged) { break; }
        seen = swap.old_value;
      }
    }`,
  body: `
    if (item >= args.items) { return; }
    var point = item;
    let channel = digit(&point, args.channels);
    let position = ${listedPosition};
    ${eachCorner(outside, 'addTo(voxel * args.channels + channel, weight * dy[item]);')}`,
}));

export function splatAtPositions({ dy, positions, gridShape, outside }: SampleGradientArgs): tf.Tensor {
  const grid = tf.fill(gridShape, 0, 'float32');
  splatting(outside, {
    groups: groupsFor(dy.size),
    reads: { dy: { tensor: dy, type: 'f32' }, positions },
    writes: { grid: { tensor: grid, type: 'atomic<u32>' } },
    ints: { items: dy.size, channels: gridShape[3], size: gridShape.slice(0, 3) },
  });
  return grid;
}

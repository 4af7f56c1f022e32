// One separable transform serves the input, the filter, the output and both gradients. A group takes one tile
// and some of its channels through three passes, one an axis, in workgroup memory.
import type * as tf from '@tensorflow/tfjs-core';
import type { Matrix } from '@tomokit/ops3d/kernels';
import { activeBackend } from '../run/backend.js';
import { defineProgram, unrolled, vectorsIn } from '../run/program.js';
import { type Finish, finishFunction } from './finish.js';

/** A matrix for all three axes. */
export interface NamedMatrix {
  readonly name: string;
  readonly rows: () => Matrix;
  readonly size: readonly [outputs: number, inputs: number];
}

/** How a batch of volumes is cut into cubic tiles. An operand without it is [points, tiles, channels]. */
export interface Tiles {
  readonly counts: readonly number[];
  readonly side: number;
  readonly padBefore: readonly number[];
  readonly first: number;
}

interface Plan {
  readonly matrix: NamedMatrix;
  readonly lanes: number;
  readonly tiled?: 'x' | 'y';
  readonly relu?: boolean;
}

function combination(row: readonly number[]): string {
  const terms = row.flatMap((factor, i) => (factor ? [factor === 1 ? `v${i}` : `(${factor}) * v${i}`] : []));
  return terms.join(' + ');
}

const program = defineProgram<Plan>('transform', ({ matrix, lanes, tiled, relu }, isBound) => {
  const [outputs, inputs] = matrix.size;
  const side = Math.max(outputs, inputs);
  const rows = matrix.rows();
  const pass = (
    as: number,
    bs: number,
    read: (i: number) => string,
    write: (i: number, v: string) => string,
  ) => `
    if (a < ${as} && b < ${bs} && count > 0) {
      ${unrolled(inputs, (i) => `let v${i} = ${read(i)};`)}
      ${unrolled(outputs, (i) => write(i, combination(rows[i])))}
    }`;
  const indexIn = (buffer: 'x' | 'y', points: number): string =>
    tiled === buffer
      ? 'voxelAt(volume, corner + point, args.size)'
      : `((point[0] * ${points} + point[1]) * ${points} + point[2]) * args.tiles + tile`;
  return {
    threads: side * side * lanes,
    declarations: `
      var<workgroup> cube: array<array<array<array<vec4f, ${lanes}>, ${side}>, ${side}>, ${side}>;
      var<private> tile: i32;
      var<private> volume: i32;
      var<private> corner: vec3i;
      var<private> channel: i32;
      var<private> count: i32;
      fn fetch(point: vec3i) -> vec4f {
        let at = ${indexIn('x', inputs)};
        var value = vec4f();
        if (at >= 0) { value = read_x(at * args.xChannels + channel, count); }
        return value;
      }
      ${finishFunction(isBound, relu)}
      fn put(point: vec3i, value: vec4f) {
        let at = ${indexIn('y', outputs)};
        if (at >= 0) { finish(at * args.yChannels + args.firstChannel + channel, channel, count, value); }
      }`,
    body: `
      let lane = threadId % ${lanes};
      let b = threadId / ${lanes} % ${side};
      let a = threadId / ${lanes * side};
      var rest = group;
      channel = 4 * (digit(&rest, args.channelGroups) * ${lanes} + i32(lane));
      count = args.xChannels - channel;
      tile = rest;
      ${tiled ? 'rest += args.first; corner = digits(&rest, args.counts) * args.side - args.padBefore; volume = rest;' : ''}
      ${pass(
        inputs,
        inputs,
        (i) => `fetch(vec3i(${i}, i32(a), i32(b)))`,
        (i, value) => `cube[${i}][a][b][lane] = ${value};`,
      )}
      workgroupBarrier();
      ${pass(
        outputs,
        inputs,
        (i) => `cube[a][${i}][b][lane]`,
        (i, value) => `cube[a][${i}][b][lane] = ${value};`,
      )}
      workgroupBarrier();
      ${pass(
        outputs,
        outputs,
        (i) => `cube[a][b][${i}][lane]`,
        (i, value) => `put(vec3i(i32(a), i32(b), ${i}), ${value});`,
      )}`,
  };
});

export interface Transform extends Omit<Finish, 'mask'> {
  readonly matrix: NamedMatrix;
  readonly x: tf.Tensor;
  readonly y: tf.Tensor;
  readonly tiles: number;
  /** Whether `x` or `y` is a batch of volumes, and its tiles. Absent if neither is. */
  readonly volume?: { readonly is: 'x' | 'y'; readonly tiles: Tiles };
  /** Where in `y` the channels of `x` go: a multiple of 4. */
  readonly firstChannel?: number;
}

export function transformTiles(transform: Transform): void {
  const { matrix, x, y, tiles, volume, firstChannel = 0, bias, residual, relu } = transform;
  const { tuning, limits } = activeBackend();
  const side = Math.max(...matrix.size);
  const mostLanes = Math.min(
    tuning.transformChannels / 4,
    limits.threads / side ** 2,
    limits.workgroupBytes / (16 * side ** 3),
  );
  const lanes = 2 ** Math.floor(Math.log2(Math.max(mostLanes, 1)));
  const [xChannels, yChannels] = [x.shape.at(-1)!, y.shape.at(-1)!];
  const channelGroups = Math.ceil(vectorsIn(xChannels) / lanes);
  const ints = { tiles, channelGroups, xChannels, yChannels, firstChannel };
  // On Node 20, a spread here would take longer than the rest of the launch.
  if (volume) Object.assign(ints, volume.tiles, { size: transform[volume.is].shape.slice(1, 4) });
  program(
    { matrix, lanes, tiled: volume?.is, relu },
    {
      groups: tiles * channelGroups,
      reads: { x, bias, residual },
      writes: { y },
      ints,
    },
  );
}

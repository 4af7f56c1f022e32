import { createRandom, drawIndex } from '@tomokit/volume';
import * as inputs from '../inputs.js';
import { type Workload, type Workloads, python } from '../workload.js';

interface Shape {
  readonly batch: number;
  /** Each list is for z, y and x. */
  readonly size: readonly number[];
  readonly taps: readonly number[];
  readonly stride: readonly number[];
  readonly from: number;
  readonly to: number;
}

function bothWays(name: string, { batch, size, taps, stride, from, to }: Shape): [string, Workload][] {
  const [filter, steps, sides] = [taps, stride, size].map((list) => list.toReversed().join('×'));
  const outSize = size.map((length, axis) => Math.ceil(length / stride[axis]));
  const noise = inputs.noise({
    x: [batch, ...size, from],
    filter: [...taps, from, to],
    dy: [batch, ...outSize, to],
  });
  return [false, true].map((gradients) => [
    `conv-${name}-${gradients ? 'gradients' : 'forward'}`,
    {
      title: `conv3d${gradients ? ' with gradients' : ''}, ${filter} at stride ${steps}, ${from}→${to}, ${sides}, batch ${batch}`,
      ours: 'convolve',
      rivals: [python('PyTorch', 'with_torch.convolve')],
      settings: { gradients, stride, noise },
      target: 1,
      warmUps: 1,
      calls: 20,
    },
  ]);
}

const [cube, flat, ones] = [
  [3, 3, 3],
  [1, 3, 3],
  [1, 1, 1],
];
const kinds = [
  ...Array.from({ length: 3 }, () => ({ taps: cube, stride: ones })),
  { taps: cube, stride: [2, 2, 2] },
  { taps: cube, stride: [1, 2, 2] },
  { taps: flat, stride: ones },
  { taps: flat, stride: [1, 2, 2] },
  { taps: ones, stride: ones },
];

/** Batch, z, y, x, and the channels in and out. They are awkward on purpose. */
const awkward = [
  [1, 45, 51, 39, 1, 24],
  [10, 3, 96, 96, 3, 5],
  [10, 17, 19, 23, 5, 3],
  [1, 21, 27, 31, 24, 80],
  [10, 2, 33, 41, 80, 24],
  [1, 29, 31, 37, 80, 1],
];

/** Those six, and 30 shapes that the seed decides, each with and without its gradients. */
export function convolutions(seed: number): Workloads {
  const random = createRandom(seed);
  const between = (least: number, most: number): number => Math.round(least * (most / least) ** random());
  const drawn = Array.from({ length: 30 }, (_, i) => {
    const [batch, from] = [1 + drawIndex(random, 4), between(1, 320)];
    const to = between(Math.max(2, from / 4), Math.min(320, 32 * from));
    // As in a U-Net, wider layers have fewer voxels.
    const side = Math.cbrt(2 ** 24 / batch / Math.max(from, to, 16) ** 1.5);
    const size = [between(side / 3, side), between(side / 1.5, 1.5 * side), between(side / 1.5, 1.5 * side)];
    return bothWays(`drawn-${i + 1}`, { batch, size, from, to, ...kinds[drawIndex(random, kinds.length)] });
  });
  const fixed = awkward.map(([batch, z, y, x, from, to]) =>
    bothWays(`awkward-${from}-${to}`, { batch, size: [z, y, x], from, to, ...kinds[0] }),
  );
  return Object.fromEntries([...fixed, ...drawn].flat());
}

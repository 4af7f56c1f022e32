// Times backend-gpu's tuning choices on this card, each with the others at their defaults.
import * as tf from '@tensorflow/tfjs-core';
import { type Block, type Tuning, defaultTuning, register } from '@tomokit/backend-gpu';
import { linear, valueAndGradients } from '@tomokit/ops3d';
import { registerGradients } from '@tomokit/training';
import { UNet3d, initUNetWeights, paperUNetConfig } from '@tomokit/unet3d';
import { createRandom } from '@tomokit/volume';
import { markdown } from './report/table.js';
import { take } from './tasks/task.js';

const CALLS = 5;

/** The least of three means, in milliseconds, after a round that compiles. */
async function millisecondsWith(tuning: Partial<Tuning>, work: () => tf.Tensor): Promise<number> {
  await register({ tuning, allowSoftware: true });
  const times: number[] = [];
  while (times.length < 4) {
    const startMs = performance.now();
    for (let call = 1; call < CALLS; call++) tf.tidy(() => void work());
    await take(tf.tidy(() => tf.slice(tf.reshape(work(), [-1]), 0, 1)));
    times.push((performance.now() - startMs) / CALLS);
  }
  return Math.min(...times.slice(1));
}

const blocks: Block[] = [
  [8, 8],
  [8, 4],
  [4, 4],
].flatMap(([rows, columns]) =>
  [
    [16, 16],
    [16, 8],
    [8, 16],
    [8, 8],
    [32, 4],
    [8, 4],
  ].map(([down, across]) => ({ rows, columns, down, across })),
);

async function searchBlocks(): Promise<string> {
  const [rows, side] = [2 ** 16, 512];
  const [x, weight] = [rows, side].map((length) =>
    tf.tidy(() => tf.sin(tf.reshape(tf.range(0, length * side), [length, side]))),
  );
  const rates: number[] = [];
  for (const block of blocks) {
    const ms = await millisecondsWith({ blocks: [{ ...block, speed: 1 }] }, () => linear(x, weight));
    rates.push((2 * rows * side * side) / ms / 1e9);
  }
  tf.dispose([x, weight]);
  return markdown(
    ['Results a thread', 'Threads', 'TFLOP/s', 'speed'],
    blocks.map(({ rows, columns, down, across }, i) => [
      `${rows}×${columns}`,
      `${down}×${across}`,
      rates[i].toFixed(1),
      (rates[i] / Math.max(...rates)).toFixed(2),
    ]),
  );
}

async function searchConvolutions(): Promise<string> {
  await registerGradients();
  const unet = new UNet3d(paperUNetConfig, initUNetWeights(paperUNetConfig, createRandom(1)));
  const x = tf.randomUniform([8, 48, 48, 48, 1]);
  const predict = () => unet.predict(x, { marginVoxels: 8 });
  const differentiate = () =>
    valueAndGradients(() => tf.mean(tf.square(unet.forward(x))), unet.trainable).value;
  const { transformChannels, workspaceBytes, winogradGain } = defaultTuning;
  const scaled = (factor: number) => [
    { transformChannels: factor * transformChannels },
    { workspaceBytes: factor ** 2 * workspaceBytes },
    { winogradGain: factor * winogradGain },
  ];
  const rows: string[][] = [];
  for (const tuning of [{}, ...scaled(1 / 2), ...scaled(2)]) {
    const times = [await millisecondsWith(tuning, predict), await millisecondsWith(tuning, differentiate)];
    rows.push([JSON.stringify(tuning), ...times.map((ms) => ms.toFixed(1))]);
  }
  unet.dispose();
  x.dispose();
  return markdown(['Change of the tuning', 'Eight tiles, ms', 'Their gradients, ms'], rows);
}

export const searchTuning = async (): Promise<string> =>
  `${await searchBlocks()}\n\n${await searchConvolutions()}`;

// SCONet's decoder as one pass: a thread takes a position through every block, in registers.
import * as tf from '@tensorflow/tfjs-core';
import { type DecodeArgs, identity, isEvenDecoder, wholeView } from '@tomokit/ops3d/kernels';
import { activeBackend, emptyTensor } from '../run/backend.js';
import { ITEM_THREADS, defineProgram, groupsFor, unrolled, vectorsIn } from '../run/program.js';
import { mapViews } from './elementwise.js';
import { relu } from './expression.js';
import { eachCorner, listedPosition } from './trilinear.js';

/** The widths, in vectors. */
type Plan = { width: number; classes: number };

/** WGSL for a dense layer. It reads the weight and bias at `at`, advances `at`, and declares the outputs. */
function layer(from: string, inputs: number, to: string, outputs: number): string {
  const term = (i: number, j: number) =>
    unrolled(4, (k) => `${to}${j} += ${from}Positive${i}[${k}] * packed[at + ${(4 * i + k) * outputs + j}];`);
  return `
    ${unrolled(inputs, (i) => `let ${from}Positive${i} = ${relu(from + i)};`)}
    ${unrolled(outputs, (j) => `var ${to}${j} = packed[at + ${4 * inputs * outputs + j}];`)}
    ${unrolled(inputs, (i) => unrolled(outputs, (j) => term(i, j)))}
    at += ${(4 * inputs + 1) * outputs};`;
}

const program = defineProgram<Plan>('decode', ({ width, classes }) => ({
  threads: ITEM_THREADS,
  body: `
    let point = item;
    if (point >= args.points) { return; }
    let position = ${listedPosition};
    ${unrolled(width, (i) => `var x${i} = vec4f();`)}
    var at = 0;
    for (var block = 0; block < args.blocks; block++) {
      ${eachCorner(
        'clamp',
        unrolled(width, (i) => `x${i} += weight * packed[at + voxel * ${width} + ${i}];`),
      )}
      at += args.size[0] * args.size[1] * args.size[2] * ${width};
      ${layer('x', width, 'hidden', width)}
      ${layer('hidden', width, 'change', width)}
      ${unrolled(width, (i) => `x${i} += change${i};`)}
    }
    ${layer('x', width, 'logits', classes)}
    ${unrolled(classes, (j) => `write_y(point * args.classes + ${4 * j}, args.classes - ${4 * j}, logits${j});`)}`,
}));

/** More would not stay in registers. */
const WIDEST = 32;

/** Concatenates the tensors into one buffer, with each row padded to a multiple of four floats. */
function pack(parts: readonly tf.Tensor[]): tf.Tensor {
  const shapes = parts.map(({ shape }) => shape.with(-1, 4 * vectorsIn(shape.at(-1)!)));
  return activeBackend().derived(
    parts,
    'packed',
    [tf.util.sum(shapes.map(tf.util.sizeFromShape))],
    (packed) => {
      let offset = 0;
      parts.forEach((part, i) => {
        const padded = tf.pad(
          part,
          shapes[i].map((length, axis) => [0, length - part.shape[axis]]),
        );
        const view = wholeView(padded);
        mapViews(identity, padded.shape, [view], [{ ...view, tensor: packed, offset }]);
        offset += padded.size;
      });
    },
  );
}

/** Undefined for unsupported shapes, which the portable version then runs or rejects with a message. */
export function decodeFused(args: DecodeArgs): tf.Tensor2D | undefined {
  const {
    grids,
    positions,
    layers: { blocks, output },
  } = args;
  const [points, gridShape] = [positions.shape[0], grids[0].shape];
  const [width, classes] = [gridShape[3]!, output.bias.size];
  const suits =
    isEvenDecoder(args) &&
    width % 4 === 0 &&
    Math.max(width, classes) <= WIDEST &&
    8 * blocks.length * grids[0].size < activeBackend().mostBytes;
  if (!suits) return undefined;

  const parts = blocks.flatMap((layers, i) => [
    grids[i],
    ...layers.flatMap(({ weight, bias }) => [weight, bias]),
  ]);
  const y = emptyTensor([points, classes]) as tf.Tensor2D;
  program(
    { width: width / 4, classes: vectorsIn(classes) },
    {
      groups: groupsFor(points),
      reads: { packed: pack([...parts, output.weight, output.bias]), positions },
      writes: { y },
      ints: { points, classes, blocks: blocks.length, size: gridShape.slice(0, 3) },
    },
  );
  return y;
}

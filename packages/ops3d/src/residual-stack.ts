import * as tf from '@tensorflow/tfjs-core';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import { tallied } from './count-multiply-adds.js';
import { defineKernel } from './kernels/kernel.js';
import { type LinearOptions, linear } from './linear.js';
import { checkShape } from './shapes.js';
import { fusedUnlessRecording } from './tape.js';
import { sampleTrilinear } from './trilinear.js';

/** A weight of [in, out] and a bias of [out]. */
export interface DenseLayer {
  readonly weight: tf.Tensor;
  readonly bias: tf.Tensor;
}

/** The layers of a residual MLP: pairs with a skip connection, then the output. ReLU precedes each layer. */
export interface StackLayers {
  readonly blocks: readonly (readonly [DenseLayer, DenseLayer])[];
  readonly output: DenseLayer;
}

const apply = (x: tf.Tensor2D, { weight, bias }: DenseLayer, options?: LinearOptions): tf.Tensor2D =>
  linear(x, weight, { bias, reluInput: true, ...options });

/** Runs a residual MLP. `inputOf` gives each block's input, from the previous block's result. */
export function residualStack(
  inputOf: (block: number, previous?: tf.Tensor2D) => tf.Tensor2D,
  layers: StackLayers,
): tf.Tensor2D {
  if (typeof inputOf !== 'function')
    throw wrongArgument(inputOf, 'inputOf', "a function of a block's number");
  if (!layers?.blocks?.length || !layers.output)
    throw wrongArgument(layers, 'the layers', '{ blocks, output }');
  const { blocks, output } = layers;
  return tf.tidy(() => {
    const last = blocks.reduce<tf.Tensor2D | undefined>((previous, [first, second], block) => {
      const next = tf.tidy(() => {
        const x = inputOf(block, previous);
        return apply(apply(x, first), second, { residual: x });
      });
      previous?.dispose();
      return next;
    }, undefined);
    return apply(last!, output);
  });
}

/** The arguments of `decodeGrids`. */
export interface DecodeArgs {
  /** One for each block, of [z, y, x, channels]. */
  readonly grids: readonly tf.Tensor[];
  /** As for `sampleTrilinear`. Beyond a grid, its edge repeats. */
  readonly positions: tf.Tensor;
  readonly layers: StackLayers;
}

/** Whether the grids have one shape and every layer their width, as a fused `decode` needs. */
export function isEvenDecoder({ grids, positions, layers: { blocks, output } }: DecodeArgs): boolean {
  const has = (tensor: tf.Tensor | undefined, ...shape: number[]) =>
    tensor?.dtype === 'float32' && tf.util.arraysEqual(tensor.shape, shape);
  const { shape } = grids[0];
  const fits = ({ weight, bias }: DenseLayer, outputs: number) =>
    has(weight, shape[3]!, outputs) && has(bias, outputs);
  return (
    shape.length === 4 &&
    blocks.length > 0 &&
    has(positions, positions.shape[0], 3) &&
    fits(output, output.bias.size) &&
    blocks.every((pair, i) => has(grids[i], ...shape) && pair.every((layer) => fits(layer, shape[3])))
  );
}

/** The kernel of `decodeGrids`. */
export const decode = defineKernel('Ops3dDecode', ({ grids, positions, layers }: DecodeArgs) =>
  residualStack(
    (block, residual) => sampleTrilinear(grids[block], positions, { outside: 'clamp', residual }),
    layers,
  ),
);

/**
 * Decodes feature grids at `positions` with a residual MLP, giving [count, outputs]. Before each block, it
 * adds that block's grid, sampled trilinearly. A backend may run it as one pass.
 */
export function decodeGrids(args: DecodeArgs): tf.Tensor {
  checkList(args?.grids, 'grids');
  checkShape('the list of positions', args.positions, ['count', 3]);
  const weights = () => [...args.layers.blocks.flat(), args.layers.output].map(({ weight }) => weight.size);
  return tallied(
    () => fusedUnlessRecording(decode, args),
    ({ shape }) => shape[0] * tf.util.sum(weights()),
  );
}

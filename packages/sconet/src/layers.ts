import * as tf from '@tensorflow/tfjs-core';
import {
  type DenseLayer,
  type Grouping,
  type LinearOptions,
  type StackLayers,
  gatherFromCells,
  linear,
  residualStack,
  scatterMax,
  withoutEmptyCells,
} from '@tomokit/ops3d';
import { blockCount } from './parameters.js';

export type Variables = Readonly<Record<string, tf.Tensor>>;

export function dense<T extends tf.Tensor>(
  x: T,
  variables: Variables,
  name: string,
  options?: LinearOptions,
): T {
  return linear(x, variables[`${name}.weight`], { bias: variables[`${name}.bias`], ...options });
}

/** Gives `next()` and frees `previous`, so that a chain of layers holds one activation at a time. */
export function replace<T extends tf.Tensor>(previous: tf.Tensor, next: () => T): T {
  const value = tf.tidy(next);
  previous.dispose();
  return value;
}

/** The input layer and the shortcut after it are both linear, so they are merged. */
function firstPointBlock(positions: tf.Tensor2D, variables: Variables): tf.Tensor2D {
  const [weight, bias] = ['weight', 'bias'].map((part) =>
    dense(variables[`points.input.${part}`], variables, 'points.block0.shortcut'),
  );
  const lifted = dense(positions, variables, 'points.input');
  const hidden = dense(lifted, variables, 'points.block0.a', { reluInput: true });
  const residual = linear(positions, weight, { bias });
  return dense(hidden, variables, 'points.block0.b', { reluInput: true, residual });
}

/** A residual block on each point's features joined to its cell's maxima. Their half is computed once a cell. */
function pooledPointBlock(x: tf.Tensor2D, variables: Variables, name: string, cells: Grouping): tf.Tensor2D {
  const maxima = scatterMax(x, cells);
  function onBoth(layer: string, reluInput: boolean): tf.Tensor2D {
    const [ofPoint, ofCell] = tf.split(variables[`${name}.${layer}.weight`], 2);
    const perCell = linear(maxima, ofCell, { reluInput, bias: variables[`${name}.${layer}.bias`] });
    return linear(x, ofPoint, { reluInput, residual: gatherFromCells(perCell, cells) });
  }
  return dense(onBoth('a', true), variables, `${name}.b`, {
    reluInput: true,
    residual: onBoth('shortcut', false),
  });
}

/** A PointNet whose blocks also see the maximum over each point's cell. */
export function pointNet(positions: tf.Tensor2D, variables: Variables, cells: Grouping): tf.Tensor2D {
  const occupied = withoutEmptyCells(cells);
  let x = tf.tidy(() => firstPointBlock(positions, variables));
  for (let i = 1; i < blockCount; i++)
    x = replace(x, () => pooledPointBlock(x, variables, `points.block${i}`, occupied));
  return dense(x, variables, 'points.output');
}

/** What a decoder block takes from the latent features, plus `residual`. */
export const latentShare = <T extends tf.Tensor>(
  features: T,
  variables: Variables,
  block: number,
  residual?: tf.Tensor,
): T => dense(features, variables, `decoder.latent${block}`, { residual });

export function decoderLayers(variables: Variables): StackLayers {
  const layer = (name: string): DenseLayer => ({
    weight: variables[`decoder.${name}.weight`],
    bias: variables[`decoder.${name}.bias`],
  });
  const blocks = Array.from(
    { length: blockCount },
    (_, i) => [layer(`block${i}.a`), layer(`block${i}.b`)] as const,
  );
  return { blocks, output: layer('output') };
}

/** From each query's latent features to its logits. */
export const occupancyDecoder = (features: tf.Tensor2D, variables: Variables): tf.Tensor2D =>
  residualStack((block, x) => latentShare(features, variables, block, x), decoderLayers(variables));

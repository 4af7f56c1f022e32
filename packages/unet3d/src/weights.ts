import type { Weights } from '@tomokit/model-file';
import { type Random, TomokitError, drawUniform } from '@tomokit/volume';
import { checkRandom } from '@tomokit/volume/internal';
import { type UNetConfig, parseUNetConfig } from './config.js';

/** The options of `initUNetWeights`. */
export interface UNetInitOptions {
  /** The probability that the untrained network starts from, which helps with rare classes. Default 0.5. */
  readonly outputPrior?: number;
}

/** Keras's default. */
export const normEpsilon = 1e-3;

const sizeOf = (shape: number[]) => shape.reduce((size, side) => size * side, 1);

/** The shape of each weight by name. A unit, such as `down0.a`, is a convolution, a batch norm and a ReLU. */
export function unetWeightShapes(config: UNetConfig): Record<string, number[]> {
  const { inputChannels, classes, baseWidth, levels } = parseUNetConfig(config);
  const shapes: Record<string, number[]> = {};
  function addUnit(name: string, inputs: number, outputs: number): void {
    shapes[`${name}.filter`] = [3, 3, 3, inputs, outputs];
    for (const part of ['bias', 'scale', 'offset', 'mean', 'variance']) shapes[`${name}.${part}`] = [outputs];
  }
  for (let level = 0; level < levels; level++) {
    const width = baseWidth * 2 ** level;
    addUnit(`down${level}.a`, level ? width : inputChannels, width);
    addUnit(`down${level}.b`, width, 2 * width);
  }
  for (let level = levels - 2; level >= 0; level--) {
    const width = 2 * baseWidth * 2 ** level;
    shapes[`up${level}.filter`] = [2, 2, 2, 2 * width, 2 * width];
    shapes[`up${level}.bias`] = [2 * width];
    addUnit(`up${level}.a`, 3 * width, width);
    addUnit(`up${level}.b`, width, width);
  }
  return { ...shapes, 'head.filter': [2 * baseWidth, classes], 'head.bias': [classes] };
}

export const isRunningStatistic = (name: string): boolean => /\.(mean|variance)$/.test(name);

/** The trainable parameters as Keras counts them: all but the running statistics. */
export function countUNetParameters(config: UNetConfig): number {
  return Object.entries(unetWeightShapes(config))
    .filter(([name]) => !isRunningStatistic(name))
    .reduce((count, [, shape]) => count + sizeOf(shape), 0);
}

/** Fresh weights as Keras makes them: Glorot-uniform filters and zero biases. */
export function initUNetWeights(config: UNetConfig, random: Random, options: UNetInitOptions = {}): Weights {
  checkRandom(random);
  const { outputPrior = 0.5 } = options;
  if (!(outputPrior > 0 && outputPrior < 1)) {
    throw new TomokitError('bad-argument', `outputPrior must lie between 0 and 1, not ${outputPrior}`);
  }
  const weights: Weights = {};
  for (const [name, shape] of Object.entries(unetWeightShapes(config))) {
    const data = new Float32Array(sizeOf(shape));
    if (name.endsWith('.filter')) {
      const [inputs, outputs] = shape.slice(-2);
      const limit = Math.sqrt(6 / (sizeOf(shape.slice(0, -2)) * (inputs + outputs)));
      for (let i = 0; i < data.length; i++) data[i] = drawUniform(random, -limit, limit);
    }
    if (/\.(scale|variance)$/.test(name)) data.fill(1);
    weights[name] = { shape, data };
  }
  weights['head.bias'].data.fill(Math.log(outputPrior / (1 - outputPrior)));
  return weights;
}

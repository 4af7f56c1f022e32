import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { elementCount } from './dtypes.js';

/** A network's weights by name, each a row-major float32 tensor. */
export type Weights = Record<string, { shape: number[]; data: Float32Array }>;

/** Throws unless every weight fills its shape with finite numbers. */
export function checkValues(weights: Weights): void {
  for (const [name, { shape, data }] of Object.entries(weights)) {
    if (data.length !== elementCount(shape)) {
      throw new TomokitError(
        'bad-input',
        `weight "${name}" has ${data.length} values for shape [${shape.join(', ')}]`,
      );
    }
    for (let i = 0; i < data.length; i++) {
      if (Number.isFinite(data[i])) continue;
      throw new TomokitError(
        'bad-input',
        `weight "${name}" holds ${data[i]}: the model is damaged, or its training diverged`,
      );
    }
  }
}

/** Throws unless `weights` has exactly the names and shapes that a network expects, and only finite values. */
export function checkWeights(weights: Weights, shapesByName: Record<string, readonly number[]>): void {
  if (typeof weights !== 'object' || !weights || 'then' in weights) {
    throw wrongArgument(weights, 'the weights', 'arrays by name');
  }
  const misfit = (problem: string) =>
    new TomokitError('bad-input', `the weights do not fit the network: ${problem}`);
  for (const [name, expected] of Object.entries(shapesByName)) {
    if (!Object.hasOwn(weights, name)) throw misfit(`"${name}" is missing`);
    const { shape } = weights[name];
    if (shape.join() !== expected.join()) {
      throw misfit(`"${name}" has shape [${shape.join(', ')}] instead of [${expected.join(', ')}]`);
    }
  }
  const extra = Object.keys(weights).find((name) => !Object.hasOwn(shapesByName, name));
  if (extra !== undefined) throw misfit(`it has no place for "${extra}"`);
  checkValues(weights);
}

import type { Weights } from '@tomokit/model-file';
import { checkWeights } from '@tomokit/model-file/internal';
import { type Description, checkDescription } from './description.js';

/** From [out, in, taps] to [taps, in, out], a cache line of outputs at a time. */
function reverseAxes(data: Float32Array, outputs: number, inputs: number): Float32Array {
  const row = data.length / outputs;
  const taps = row / inputs;
  const reversed = new Float32Array(data.length);
  for (let first = 0; first < outputs; first += 16) {
    const end = Math.min(first + 16, outputs);
    for (let input = 0; input < inputs; input++)
      for (let tap = 0; tap < taps; tap++) {
        const from = input * taps + tap;
        const to = (tap * inputs + input) * outputs;
        for (let output = first; output < end; output++) reversed[to + output] = data[from + output * row];
      }
  }
  return reversed;
}

/** Expands PyTorch's shape of a 2D filter or a matrix to that of a 3D filter, if one is expected. */
function inThreeDimensions(shape: number[], expected: readonly number[] = []): number[] {
  if (expected.length !== 5) return shape;
  return shape.length === 4 ? shape.toSpliced(2, 0, 1) : shape.length === 2 ? [...shape, 1, 1, 1] : shape;
}

/** A network's weights from a PyTorch state dict, whose keys and shapes are checked. */
export function weightsFromPytorch(description: Description, stateDict: Weights): Weights {
  const { weights, unusedKeys } = checkDescription(description);
  const shapes = Object.fromEntries(weights.map(({ name, torchShape }) => [name, torchShape]));
  const used = Object.entries(stateDict)
    .filter(([key]) => !unusedKeys?.test(key))
    .map(([key, { shape, data }]) => [key, { shape: inThreeDimensions(shape, shapes[key]), data }] as const);
  checkWeights(Object.fromEntries(used), shapes);
  return Object.fromEntries(
    weights.map(({ name, role, shape, torchShape: [outputs, inputs = 1] }) => {
      const { data } = stateDict[name];
      return [
        name,
        { shape: [...shape], data: role === 'table' ? data.slice() : reverseAxes(data, outputs, inputs) },
      ];
    }),
  );
}

import { type Values, TomokitError } from '@tomokit/volume';
import { type Confusion, type ConfusionOptions, type Labels, countConfusion, holds } from './confusion.js';

/** A tensor of any library or backend. */
export interface TensorLike {
  readonly shape: readonly number[];
  data(): Promise<Values> | Values;
}

/** The shape, slowest axis first, without axes of length 1, which do not affect the order of items. */
function layoutOf(input: TensorLike | Labels): string | undefined {
  if (!holds(input, 'shape') && !holds(input, 'affine')) return undefined;
  const shape = 'shape' in input ? input.shape : input.size.toReversed();
  return shape.filter((length) => length !== 1).join(', ');
}

async function read(input: TensorLike | Labels): Promise<Labels> {
  return holds(input, 'shape') ? input.data() : input;
}

/**
 * `countConfusion` where either side may be a tensor of labels, or of probabilities with a threshold.
 * Beside a volume, a tensor's axes are z, y, x. The caller disposes the tensors.
 */
export async function countTensorConfusion(
  reference: TensorLike | Labels,
  prediction: TensorLike | Labels,
  options: ConfusionOptions = {},
): Promise<Confusion> {
  const [expected, actual] = [layoutOf(reference), layoutOf(prediction)];
  if (expected !== undefined && actual !== undefined && expected !== actual) {
    throw new TomokitError(
      'bad-argument',
      `the reference has shape [${expected}] and the prediction [${actual}]`,
    );
  }
  return countConfusion(...(await Promise.all([read(reference), read(prediction)])), options);
}

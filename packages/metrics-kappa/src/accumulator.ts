import { checkOptions } from '@tomokit/volume/internal';
import {
  type Confusion,
  type ConfusionOptions,
  type Labels,
  countConfusion,
  emptyConfusion,
} from './confusion.js';
import { type TensorLike, countTensorConfusion } from './tensors.js';

/**
 * Accumulates a confusion matrix over batches or scans, with two classes by default. It is itself a
 * `Confusion`, so `cohenKappa` and `dice` take it. A batch that throws adds nothing.
 */
export class ConfusionAccumulator implements Confusion {
  readonly classes: number;
  readonly counts: Float64Array;
  readonly #options: ConfusionOptions;

  constructor(options: ConfusionOptions = {}) {
    checkOptions(options, '{ classes: 3 }');
    const { classes = 2, threshold } = options;
    this.classes = classes;
    this.counts = emptyConfusion(classes).counts;
    this.#options = { classes, threshold };
  }

  add(reference: Labels, prediction: Labels): void {
    this.#pool(countConfusion(reference, prediction, this.#options));
  }

  /** As `add`, but either side may be a tensor. The caller disposes the tensors. */
  async addTensors(reference: TensorLike | Labels, prediction: TensorLike | Labels): Promise<void> {
    this.#pool(await countTensorConfusion(reference, prediction, this.#options));
  }

  reset(): void {
    this.counts.fill(0);
  }

  #pool({ counts }: Confusion): void {
    for (let i = 0; i < counts.length; i++) this.counts[i] += counts[i];
  }
}

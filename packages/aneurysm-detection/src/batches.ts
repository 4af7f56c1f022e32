import { HardNegatives, type PatchDraw, drawEpoch } from '@tomokit/patch-sampler';
import type { Sampler } from '@tomokit/training';
import { type Random, createRandom } from '@tomokit/volume';
import type { PreparedCase } from './prepare-case.js';
import type { AneurysmRecipe } from './recipe.js';
import { unjudged } from './sac-label.js';
import { type Sample, readSample, worstMistake } from './sample.js';
import { streams } from './streams.js';

export interface Batch {
  /** Of the labels: [patches, z, y, x]. */
  readonly shape: number[];
  /** The patches, including their borders of `contextVoxels`. */
  readonly images: { readonly values: Float32Array; readonly shape: number[] };
  readonly labels: Float32Array;
  /** Added to the logits. It forces ignored voxels to confident background, so they get no gradient. */
  readonly logitOffsets: Float32Array;
  readonly samples: readonly Sample[];
}

const unjudgedLogit = -50;

function putLabels(
  data: ArrayLike<number>,
  first: number,
  labels: Float32Array,
  offsets: Float32Array,
): void {
  for (let i = 0; i < data.length; i++) {
    if (data[i] === unjudged) offsets[first + i] = unjudgedLogit;
    else labels[first + i] = data[i];
  }
}

/** The batches of a training run, in order. */
export class Batches implements Sampler<Batch> {
  /** The last batch of an epoch is filled from the epoch's start. */
  readonly stepsPerEpoch: number;
  readonly prepareAhead: boolean;
  /** The hard negatives: the only state, besides the step's number, that determines a batch. */
  readonly extra = new HardNegatives();
  readonly #cases: readonly PreparedCase[];
  readonly #recipe: AneurysmRecipe;
  readonly #seed: number;
  #epoch = 1;
  #draws: PatchDraw[];

  constructor(cases: readonly PreparedCase[], recipe: AneurysmRecipe, seed: number) {
    this.#cases = cases;
    this.#recipe = recipe;
    this.#seed = seed;
    this.#draws = this.#drawEpoch();
    this.prepareAhead = recipe.sampling.hardNegativeShare === 0;
    this.stepsPerEpoch = Math.ceil(this.#draws.length / recipe.training.batchSize);
  }

  async draw(step: number): Promise<Batch> {
    const { processing, sampling, training } = this.#recipe;
    const epoch = Math.ceil(step / this.stepsPerEpoch);
    if (epoch !== this.#epoch) {
      this.#epoch = epoch;
      this.#draws = this.#drawEpoch();
    }
    const [side, outer] = [sampling.patchVoxels, sampling.patchVoxels + 2 * processing.contextVoxels];
    const shape = [training.batchSize, outer, outer, outer];
    const images = { values: new Float32Array(training.batchSize * outer ** 3), shape };
    const labels = new Float32Array(training.batchSize * side ** 3);
    const logitOffsets = new Float32Array(labels.length);
    // All at once, so that a GPU is waited for only once.
    const samples = await Promise.all(
      Array.from({ length: training.batchSize }, (_, slot) => {
        const random = createRandom(this.#seed, streams.patches, step, slot);
        const position = ((step - 1) % this.stepsPerEpoch) * training.batchSize + slot;
        const draw = this.#perhapsHarder(this.#draws[position % this.#draws.length], random);
        return readSample(this.#cases[draw.caseIndex], draw, this.#recipe, random);
      }),
    );
    for (const [slot, sample] of samples.entries()) {
      images.values.set(sample.cube.data, slot * outer ** 3);
      putLabels(sample.label.data, slot * side ** 3, labels, logitOffsets);
    }
    return { shape: [training.batchSize, side, side, side], images, labels, logitOffsets, samples };
  }

  describe({ samples }: Batch, names: readonly string[]): string {
    return `patches of ${[...new Set(samples.map(({ draw }) => names[draw.caseIndex]))].join(', ')}`;
  }

  /** Records each patch's most confident false positive, for hard negative mining. */
  feedBack({ samples }: Batch, { probabilities }: Record<string, Float32Array>): void {
    if (this.#recipe.sampling.hardNegativeShare === 0) return;
    samples.forEach((sample, slot) => {
      const { length } = sample.label.data;
      const { place, probability } = worstMistake(
        sample,
        probabilities.subarray(slot * length, (slot + 1) * length),
      );
      this.extra.record(sample.draw.caseIndex, place, probability);
    });
  }

  #drawEpoch(): PatchDraw[] {
    return drawEpoch(
      this.#cases,
      createRandom(this.#seed, streams.epochs, this.#epoch),
      this.#recipe.sampling,
    );
  }

  #perhapsHarder(draw: PatchDraw, random: Random): PatchDraw {
    if (draw.positive || random() >= this.#recipe.sampling.hardNegativeShare) return draw;
    return this.extra.draw(random) ?? draw;
  }
}

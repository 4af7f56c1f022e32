import * as tf from '@tensorflow/tfjs-core';
import { HardNegatives, type PatchDraw, drawEpoch, readLabelledPatch } from '@tomokit/patch-sampler';
import { type Patch, type Warp, drawWarp, patchGrid, sourcePoint } from '@tomokit/spline-deform';
import { type Random, type Sphere, applyAffine, createRandom, distanceBetween } from '@tomokit/volume';
import { applyLook, drawLook } from './look.js';
import type { PreparedCase } from './prepare-case.js';
import type { AneurysmRecipe, Sampling } from './recipe.js';
import { streams } from './streams.js';

/** Where a patch of a batch came from. */
interface Sample {
  readonly draw: PatchDraw;
  readonly patch: Patch;
  readonly warp: Warp;
  readonly spheres: readonly Sphere[];
}

export interface Batch {
  /** From 1. */
  readonly epoch: number;
  /** [patches, z, y, x, 1]. */
  readonly shape: number[];
  readonly images: Float32Array;
  readonly labels: Float32Array;
  readonly samples: readonly Sample[];
  /** Patches drawn on an aneurysm that the warp moved out of sight. */
  readonly lostPositives: number;
}

/** A sac is often wider than the sphere on its neck and dome, so firing this near is no mistake. */
const sacReachMm = ({ radiusMm }: Sphere): number => 1.5 * radiusMm + 2;
/** The network lacks the context to be blamed for the outer voxels. */
const rimVoxels = 3;

/** The batches of a training run, in order. */
export class Batches {
  /** The last batch of an epoch is filled from the epoch's start. */
  readonly stepsPerEpoch: number;
  readonly #hard = new HardNegatives();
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
    this.stepsPerEpoch = Math.ceil(this.#draws.length / recipe.training.batchSize);
  }

  /** The batch of a step, counted from 1. */
  async read(step: number): Promise<Batch> {
    const { sampling, training } = this.#recipe;
    const epoch = Math.ceil(step / this.stepsPerEpoch);
    if (epoch !== this.#epoch) {
      this.#epoch = epoch;
      this.#draws = this.#drawEpoch();
    }
    const side = sampling.patchVoxels;
    const images = new Float32Array(training.batchSize * side ** 3);
    const labels = new Float32Array(images.length);
    const samples: Sample[] = [];
    let lostPositives = 0;
    for (let slot = 0; slot < training.batchSize; slot++) {
      const random = createRandom(this.#seed, streams.patches, step, slot);
      const position = ((step - 1) % this.stepsPerEpoch) * training.batchSize + slot;
      const draw = this.#perhapsHarder(this.#draws[position % this.#draws.length], random);
      const patch = { centre: draw.centre, sideVoxels: side, voxelMm: this.#recipe.processing.voxelMm };
      const warp = drawWarp(random, warpOptions(draw, sampling));
      const { image, label, spheres } = readLabelledPatch(this.#cases[draw.caseIndex], {
        ...patch,
        warp,
        labelMarginMm: sampling.labelMarginMm,
      });
      const scaled = tf.div<tf.Tensor4D>(image, 2 ** sampling.storedBits - 1);
      image.dispose();
      images.set(await applyLook(scaled, drawLook(random, sampling.look), random), slot * side ** 3);
      labels.set(label.data, slot * side ** 3);
      samples.push({ draw, patch, warp, spheres });
      if (draw.positive && !label.data.includes(1)) lostPositives++;
    }
    return {
      epoch,
      shape: [training.batchSize, side, side, side, 1],
      images,
      labels,
      samples,
      lostPositives,
    };
  }

  /** Remembers where in each patch the network was most wrongly sure of an aneurysm. */
  noteMistakes({ samples }: Batch, probabilities: Float32Array): void {
    if (this.#recipe.sampling.hardNegativeShare === 0) return;
    samples.forEach(({ draw, patch, warp, spheres }, slot) => {
      const side = patch.sideVoxels;
      const { affine } = patchGrid(patch);
      let worst = { probability: 0, point: patch.centre };
      for (let z = rimVoxels; z < side - rimVoxels; z++)
        for (let y = rimVoxels; y < side - rimVoxels; y++)
          for (let x = rimVoxels; x < side - rimVoxels; x++) {
            const probability = probabilities[((slot * side + z) * side + y) * side + x];
            if (probability <= worst.probability) continue;
            const point = applyAffine(affine, [x, y, z]);
            if (spheres.some((sphere) => distanceBetween(sphere.centre, point) < sacReachMm(sphere)))
              continue;
            worst = { probability, point };
          }
      this.#hard.record(draw.caseIndex, sourcePoint(worst.point, patch, warp), worst.probability);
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
    return this.#hard.draw(random) ?? draw;
  }
}

function warpOptions({ positive }: PatchDraw, { warp }: Sampling): Sampling['warp'] {
  return { ...warp, displacementMm: positive ? warp.displacementMm : warp.negativeDisplacementMm };
}

import { checkNumbers } from '@tomokit/ops3d/internal';
import { type Box, cropPatch } from '@tomokit/spline-deform';
import {
  type Augmentation,
  type AugmentationOptions,
  type ReadableSubject,
  type Subject,
  augmentPatch,
  drawAugmentation,
} from '@tomokit/transforms';
import { type Random, TomokitError, type Vec3, type Volume, drawIndex, voxelCount } from '@tomokit/volume';
import { checkList, checkOptions, checkRandom, wrongArgument } from '@tomokit/volume/internal';
import { type PatchCentres, centresByLabel, drawPatchBox } from './patch-box.js';

/** A scan's channels and labels, and perhaps where its patches are wanted most. */
export interface SampledSubject extends ReadableSubject {
  /** Default: `centresByLabel`, found once for each label map. */
  readonly centres?: PatchCentres;
}

/** The options of `sampleBatch`. */
export interface BatchOptions {
  readonly patchVoxels: Vec3;
  /** Default 2. */
  readonly batchSize?: number;
  /** Foreground oversampling: the fraction of patches placed round one of the centres. Default ⅓. */
  readonly foregroundShare?: number;
  /** Default: none. */
  readonly augmentation?: AugmentationOptions;
}

/** A patch of a batch, and what was drawn for it. */
export interface SampledPatch extends Subject<Volume<Float32Array>> {
  readonly subjectIndex: number;
  readonly box: Box;
  readonly onForeground: boolean;
  readonly augmentation: Augmentation;
}

/** A batch of training patches, as plain data for `tf.tensor(data, shape)`. */
export interface PatchBatch {
  /** [batch, z, y, x, channels] */
  readonly images: { readonly data: Float32Array; readonly shape: [number, number, number, number, number] };
  /** [batch, z, y, x] */
  readonly labels: { readonly data: Int32Array; readonly shape: [number, number, number, number] };
  readonly patches: readonly SampledPatch[];
}

const knownCentres = new WeakMap<object, PatchCentres>();

function centresOf({ labels, centres }: SampledSubject): PatchCentres {
  if (centres) return centres;
  if (!knownCentres.has(labels)) {
    const map = 'data' in labels ? labels : cropPatch(labels, { start: [0, 0, 0], size: labels.size });
    knownCentres.set(labels, centresByLabel(map));
  }
  return knownCentres.get(labels)!;
}

function stack(patches: readonly SampledPatch[], [nx, ny, nz]: Vec3): PatchBatch {
  const [voxels, count] = [voxelCount(patches[0].labels), patches[0].channels.length];
  const labels = new Int32Array(patches.length * voxels);
  const images = new Float32Array(labels.length * count);
  for (const [slot, patch] of patches.entries()) {
    labels.set(patch.labels.data, slot * voxels);
    patch.channels.forEach(({ data }, channel) => {
      if (count === 1) images.set(data, slot * voxels);
      else
        for (let i = 0, at = slot * voxels * count + channel; i < voxels; i++, at += count)
          images[at] = data[i];
    });
  }
  return {
    images: { data: images, shape: [patches.length, nz, ny, nx, count] },
    labels: { data: labels, shape: [patches.length, nz, ny, nx] },
    patches,
  };
}

/**
 * Draws, reads and augments a batch of patches, each from a subject drawn at random. All randomness comes
 * from `random`, so with `createRandom(seed, step)` a step's batch does not depend on earlier steps.
 */
export async function sampleBatch(
  subjects: readonly SampledSubject[],
  random: Random,
  options: BatchOptions,
): Promise<PatchBatch> {
  checkList(subjects, 'the subjects');
  checkRandom(random);
  checkOptions(options, '{ patchVoxels: [64, 64, 64] }');
  const { patchVoxels: size, batchSize = 2, foregroundShare = 1 / 3 } = options;
  checkNumbers({ batchSize, 'the number of subjects': subjects.length }, { least: 1, whole: true });
  checkNumbers({ foregroundShare }, { most: 1 });
  for (const [i, subject] of subjects.entries()) {
    if (!subject?.channels || !subject.labels)
      throw wrongArgument(subject, 'a subject', '{ channels, labels }');
    checkList(subject.channels, 'channels');
    const [own, first] = [subject.channels.length, subjects[0].channels.length];
    if (own !== first)
      throw new TomokitError('bad-input', `subject ${i} has ${own} channels, but the first has ${first}`);
  }
  // Rounded at random, so that the share holds for any batch size and varies the least.
  const foreground = Math.floor(foregroundShare * batchSize + random());
  const draws = Array.from({ length: batchSize }, (_, slot) => {
    const subjectIndex = drawIndex(random, subjects.length);
    const subject = subjects[subjectIndex];
    const centres = slot >= batchSize - foreground ? centresOf(subject) : [];
    return {
      subjectIndex,
      box: drawPatchBox(random, subject.labels, { size, centres }),
      onForeground: centres.length > 0,
      augmentation: drawAugmentation(random, { ...options.augmentation, channels: subject.channels.length }),
    };
  });
  // All at once, so that the waits for a GPU overlap.
  const patches = draws.map(async (draw) => ({
    ...draw,
    ...(await augmentPatch(subjects[draw.subjectIndex], draw.box, draw.augmentation)),
  }));
  return stack(await Promise.all(patches), size);
}

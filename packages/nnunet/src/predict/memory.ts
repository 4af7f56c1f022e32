// Memory is estimated from the arrays and tensors that are made.
import { type Description, networkCost } from '@tomokit/networks';
import type { Tile } from '@tomokit/patch-sampler';
import { type MemoryOptions, hostShare, refuseBeyond } from '@tomokit/training/internal';
import { TomokitError, type Vec3, voxelCount } from '@tomokit/volume';
import type { Stage } from '../settings.js';
import { blendedValue } from './ensemble.js';
import type { View } from './view.js';

export interface StageWork {
  readonly stage: Stage;
  readonly view: View;
  readonly description: Description;
  readonly size: Vec3;
  readonly tiles: readonly Tile[];
  readonly wanted: readonly number[];
}

/** The bytes of the tensors, and of the weights that are in arrays meanwhile. */
function networkBytes(
  { stage, view, description, size, tiles, wanted }: StageWork,
  holdsFolds: boolean,
): [number, number] {
  const [depth, height, width] = stage.patchVoxels;
  const inputs = stage.normalisation.length + stage.previousLabels;
  const { name, channels } = blendedValue(description, stage);
  const cost = networkCost(
    description,
    { image: [1, depth, height, width, inputs] },
    { outputs: [name], members: holdsFolds ? stage.folds.length : 1 },
  );
  const step = (tiles.find(({ kept }) => kept.start[2] > 0)?.kept.start[2] ?? depth) || depth;
  const holdsSlabs = wanted.length > 0 || size.join() !== view.channels[0].size.join();
  const slices = Math.min(size[2], depth);
  const blended =
    size[0] * (size[1] * (holdsSlabs ? slices : depth - step) + (holdsSlabs ? 0 : (height * slices) / 2));
  const foldSum = stage.folds.length > 1 ? depth * height * width : 0;
  return [
    cost.predictBytes + 4 * channels * (blended + foldSum),
    (holdsFolds ? 1 : stage.folds.length) * cost.weightBytes,
  ];
}

/** The view's copy, a normalised channel, the network's input, and each result before and after it leaves the view. */
function arrayBytes({ view: { channels }, size, wanted }: StageWork): number {
  const copies = channels.reduce((sum, { data }) => sum + data.byteLength, 0);
  return (
    copies + (7 + 8 * wanted.length) * voxelCount(channels[0]) + 4 * channels.length * voxelCount({ size })
  );
}

/** Refuses, before any network runs, work that would not fit beside `heldBytes`. */
export function checkMemory(
  works: readonly StageWork[],
  options: MemoryOptions & { readonly heldBytes: number; readonly holdsFolds: boolean },
): void {
  for (const work of works) {
    const [tensorBytes, weights] = networkBytes(work, options.holdsFolds);
    const tensors = hostShare() * tensorBytes;
    const what = `labelling ${work.size.join('×')} voxels, at the model's spacing,`;
    const savings = [
      'crop the scan',
      work.stage.folds.length > 1 && 'run fewer folds',
      work.wanted.length > 1 && 'ask for the probabilities of fewer structures',
    ].filter(Boolean);
    refuseBeyond(
      options.heldBytes + weights + arrayBytes(work) + tensors,
      what,
      savings.join(', or '),
      options,
    );
    if (tensors > 2 ** 32) {
      const message = `${what} needs ${(tensors / 2 ** 30).toFixed(1)} GiB of tensors, and a backend on the CPU holds 4`;
      throw new TomokitError('too-large', `${message}: use a GPU, or ${savings.join(', or ')}`);
    }
  }
}

import * as tf from '@tensorflow/tfjs-core';
import {
  type Grid,
  type LabelMap,
  TomokitError,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  reorientLike,
  voxelCount,
} from '@tomokit/volume';
import { checkGrid, checkOptions, gridWithAxesOf } from '@tomokit/volume/internal';
import { interpolateSlabs } from './interpolate-slabs.js';
import { predictSlabs } from './predict-slabs.js';
import { stitch } from './predict-tiled.js';
import { type PredictTiledOptions, slide } from './sliding-window.js';
import { type TileInput, type TilePredictor, gridOf } from './tile-model.js';

/** The options of `predictLabels`. */
export interface PredictLabelsOptions extends PredictTiledOptions {
  /**
   * The result's grid, such as the scan's before it was resampled. The scores are interpolated onto it linearly,
   * and then compared. Its axes must run along the input's, in any order and direction. Default: the input's.
   */
  readonly grid?: Grid;
}

/** For each axis, where the voxels of `to` lie in `from`. */
function positionsOf(from: Grid, to: Grid): Float64Array[] {
  const m = multiplyAffines(invertAffine(from.affine), to.affine);
  if ([1, 2, 4, 6, 8, 9].some((i) => Math.abs(m[i]) * to.size[i % 4] > 0.01))
    throw new TomokitError('grid-mismatch', "the labels' grid is turned against the input's");
  // Rounding in the affines should not cost a pass along an axis that is unchanged.
  const snapped = (at: number): number => (Math.abs(at - Math.round(at)) < 1e-6 ? Math.round(at) : at);
  return to.size.map((length, axis) =>
    new Float64Array(length).map((_, i) => snapped(m[5 * axis] * i + m[4 * axis + 3])),
  );
}

function checkFinite([first]: Float32Array): void {
  if (Number.isNaN(first)) throw new TomokitError('bad-input', "the model's output is not finite");
}

/** As `predictTiled`, but gives the argmax as a label map, and never holds the whole scan's class scores. */
export async function predictLabels(
  input: TileInput,
  predict: TilePredictor,
  options: PredictLabelsOptions = {},
): Promise<LabelMap<Uint8Array | Uint16Array>> {
  checkOptions(options, '{ tileVoxels: 48 }');
  const { grid, finish = (scores) => scores } = options;
  let classes = 0;
  const create = (length: number) => new (classes > 256 ? Uint16Array : Uint8Array)(length);
  function winners(scores: tf.Tensor): tf.Tensor {
    // The second term is 0, but carries a NaN that would otherwise pass for background.
    return tf.add(tf.cast(tf.argMax(scores, 3), 'float32'), tf.mul(tf.sum(tf.sum(scores, [0, 1, 2])), 0));
  }
  function scoresOf(blended: tf.Tensor4D): tf.Tensor {
    const scores = finish(blended);
    classes = scores.shape[3] ?? 1;
    if (classes >= 2 && classes <= 2 ** 16) return scores;
    throw new TomokitError(
      'bad-argument',
      `labels need a score for each of 2 to 65536 classes, not ${classes}`,
    );
  }

  if (!grid) {
    const window = slide(input, predict, { ...options, finish: (blended) => winners(scoresOf(blended)) });
    return labelMapOn(window.grid, (await stitch(window, create, checkFinite))[0]);
  }
  checkGrid(grid, 'the grid');
  const slabs = predictSlabs(input, predict, { ...options, finish: scoresOf });
  const own = gridOf(input);
  const aligned = gridWithAxesOf(grid, own);
  let data: Uint8Array | Uint16Array | undefined;
  for await (const { firstSlice, values } of interpolateSlabs(slabs, own.size, positionsOf(own, aligned))) {
    const best = tf.tidy(() => winners(values));
    const labels = await best.data<'float32'>().finally(() => best.dispose());
    checkFinite(labels);
    (data ??= create(voxelCount(grid))).set(labels, firstSlice * aligned.size[0] * aligned.size[1]);
    options.signal?.throwIfAborted();
  }
  return reorientLike(labelMapOn(aligned, data!), grid);
}

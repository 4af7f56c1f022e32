import * as tf from '@tensorflow/tfjs-core';
import { type PredictTiledOptions, type Sliding, slide } from './sliding-window.js';
import type { TileInput, TilePredictor } from './tile-model.js';
import type { Box } from './tiles.js';

/** Some whole slices of a prediction. */
export interface Slab {
  readonly firstSlice: number;
  /** [slices, y, x, channels]. It is disposed when the loop goes on. */
  readonly values: tf.Tensor4D;
}

/**
 * As `predictTiled`, but hands on the result in rising slabs of about a million voxels, each as soon as it is
 * complete. It holds at most one tile's depth of the volume.
 */
export function predictSlabs(
  input: TileInput,
  predict: TilePredictor,
  options: PredictTiledOptions = {},
): AsyncGenerator<Slab, void> {
  return slabsOf(slide(input, predict, options, true));
}

async function* slabsOf({ grid, blender, steps }: Sliding): AsyncGenerator<Slab, void> {
  const [, ys, zs] = blender!.cuts;
  const cells = new Map<string, tf.Tensor4D>();
  let channels = 1;

  function take({ start, size: [nx, ny, nz] }: Box): tf.Tensor4D {
    const cell = cells.get(start.join());
    cells.delete(start.join());
    if (!cell) return tf.zeros([nz, ny, nx, channels]);
    // The clone belongs to the caller's `tf.tidy`, which frees it.
    const taken = tf.clone(cell);
    cell.dispose();
    return taken;
  }
  const band = (y: number, z: number): tf.Tensor4D => {
    const size = [grid.size[0], ys[y + 1] - ys[y], zs[z + 1] - zs[z]] as const;
    return tf.tidy(() => tf.concat(blender!.boxesIn({ start: [0, ys[y], zs[z]], size }).map(take), 2));
  };

  let [z, values] = [0, undefined as tf.Tensor4D | undefined];
  try {
    for await (const { pieces, doneBelow } of steps) {
      for (const { box, from } of pieces) cells.set(box.start.join(), tf.squeeze(from, [0]));
      channels = pieces[0]?.from.shape[4] ?? channels;
      // Skipped slices are zeros, but must wait for the first result to know the number of channels.
      const canTell = z > 0 || cells.size > 0 || doneBelow === grid.size[2];
      for (; canTell && zs[z + 1] <= doneBelow; z++) {
        values = tf.tidy(() =>
          tf.concat(
            ys.slice(1).map((_, y) => band(y, z)),
            1,
          ),
        );
        yield { firstSlice: zs[z], values };
        values.dispose();
      }
    }
  } finally {
    tf.dispose([values, ...cells.values()]);
  }
}

import * as tf from '@tensorflow/tfjs-core';
import { volumeToTensor } from '@tomokit/ops3d';
import type { TileSource } from '@tomokit/patch-sampler';
import { normaliseVolume, resampleLabelMap, resampleVolume } from '@tomokit/transforms';
import { nonzeroMask, ordersFor } from '@tomokit/transforms/internal';
import { type LabelMap, type TaskOptions, type Volume, cropVolume, volumeOn } from '@tomokit/volume';
import { type Stage, previousValuesOf } from '../settings.js';
import { type View, networkVoxels } from './view.js';

/** The network's input for a whole scan. `previous` is the result of a cascade's stage before, on the scan's grid. */
export async function preprocess(
  view: View,
  stage: Stage,
  previous: LabelMap<Uint8Array | Uint16Array> | undefined,
  task: TaskOptions,
): Promise<TileSource> {
  const { size, spacingMm } = networkVoxels(view, stage);
  const earlier = previous && view.enter(previous);
  const mask = stage.normalisation.some(({ masked }) => masked) ? nonzeroMask(view.channels) : undefined;
  if (mask) earlier?.data.forEach((label, i) => label && (mask.data[i] = 1));
  const order = ordersFor(stage.resampling.image, view.spacingMm, spacingMm);
  const images: Volume<Float32Array>[] = [];
  for (const [index, channel] of view.channels.entries()) {
    const { masked, ...normalisation } = stage.normalisation[index];
    const image = normaliseVolume(channel, {
      ...normalisation,
      mask: masked && mask!.data.includes(1) ? mask : undefined,
    });
    images.push(
      size.join() === image.size.join() ? image : await resampleVolume(image, { size, order, ...task }),
    );
  }
  const labelOrder = ordersFor(stage.resampling.labels, view.spacingMm, spacingMm) as [0 | 1, 0 | 1, 0 | 1];
  const labels = earlier && resampleLabelMap(earlier, { size, order: labelOrder });
  return {
    size,
    affine: images[0].affine,
    read(box) {
      const tiles: Volume[] = images.map((image) => cropVolume(image, { ...box, fill: 0 }));
      // The previous stage's labels are one-hot encoded tile by tile, to save memory.
      const tile = labels && cropVolume(labels, { ...box, fill: 0 });
      for (const label of tile ? previousValuesOf(stage) : [])
        tiles.push(
          volumeOn(
            tile!,
            tile!.data.map((value) => +(value === label)),
          ),
        );
      return tf.tidy(() =>
        tf.expandDims<tf.Tensor5D>(
          tf.concat(
            tiles.map((one) => volumeToTensor(one)),
            3,
          ),
        ),
      );
    },
  };
}

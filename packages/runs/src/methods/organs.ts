import { createSegmenter, segmentationMethods } from '@tomokit/organ-segmentation';
import { methodOf } from '@tomokit/training';
import type { Method } from './method.js';

export const method: Method = {
  channelsOf: (model) =>
    model.metadata.task === 'organs' ? undefined : methodOf(model, segmentationMethods).channels(model),
  openSegmenter(model, { spacingMm, dense, seed, allow }) {
    const segmenter = createSegmenter(model);
    return {
      segment: (channels, progress) =>
        segmenter.segment(channels, { spacingMm, dense, seed, allow, ...progress }),
      dispose: () => segmenter.dispose(),
    };
  },
  toOnnx: (model) => methodOf(model, segmentationMethods).toOnnx(model),
};

import { createSegmenter } from '@tomokit/organ-segmentation';
import type { Method } from './method.js';

export const method: Method = {
  openSegmenter(model, { spacingMm, dense, seed, allow }) {
    const segmenter = createSegmenter(model);
    return {
      segment: ([scan], progress) => segmenter.segment(scan, { spacingMm, dense, seed, allow, ...progress }),
      dispose: () => segmenter.dispose(),
    };
  },
  toOnnx: async (model) => (await import('@tomokit/organ-segmentation/onnx')).organModelToOnnx(model),
};

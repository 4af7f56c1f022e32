import { type AneurysmRecipe, createDetector } from '@tomokit/aneurysm-detection';
import type { Method } from './method.js';

export const method: Method = {
  openDetector(model) {
    // This checks the model's settings, so they can be relied on below.
    const detector = createDetector(model);
    return {
      threshold: model.metadata.threshold!,
      minVolumeMm3: (model.metadata.preprocessing as AneurysmRecipe['processing']).minVolumeMm3,
      detect: (channels, options) => detector.detect(channels, options),
      dispose: () => detector.dispose(),
    };
  },
  toOnnx: async (model) => (await import('@tomokit/aneurysm-detection/onnx')).aneurysmModelToOnnx(model),
};

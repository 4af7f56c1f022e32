import type { PredictingMethod } from '@tomokit/training';
import { type NnunetLabeller, createNnunetLabeller } from './labeller.js';
import { isNnunetModel, readSettings } from './settings.js';

/** nnU-Net's models as a Method, such as `createSegmenter` takes. */
export const nnunetMethod: PredictingMethod<NnunetLabeller> = {
  name: 'nnunet',
  owns: isNnunetModel,
  channels: (model) => readSettings(model).channels,
  open: createNnunetLabeller,
  toOnnx: async (model) => (await import('./onnx-model.js')).nnunetToOnnx(model),
};

export type { StoredTensor, TensorData } from './dtypes.js';
export type { ModelFile, ModelMetadata } from './model.js';
export { decodeModel, encodeModel, modelFormatVersion } from './model.js';
export { checkCheckpointStart, readPytorchCheckpoint } from './pytorch.js';
export type { Safetensors } from './safetensors.js';
export { checkSafetensorsStart, decodeSafetensors, encodeSafetensors } from './safetensors.js';
export { parseSettings } from './settings.js';
export type { Weights } from './weights.js';
export { checkWeights } from './weights.js';

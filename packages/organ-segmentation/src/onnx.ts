export { organModelToOnnx } from './onnx-model.js';
export type { SconetInput } from './sconet/input.js';
export { sconetInput } from './sconet/input.js';

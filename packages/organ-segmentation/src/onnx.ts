import type { ModelFile } from '@tomokit/model-file';
import type { OnnxExport } from '@tomokit/model-file/onnx';
import { methodOfModel } from './presets.js';

export type { SconetInput } from './sconet/input.js';
export { sconetInput } from './sconet/input.js';

/** A model as ONNX: from its network's input to logits, which are an ensemble's mean. */
export const organModelToOnnx = (model: ModelFile): OnnxExport => methodOfModel(model).toOnnx(model);

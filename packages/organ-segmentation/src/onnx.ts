import type { ModelFile } from '@tomokit/model-file';
import type { OnnxExport } from '@tomokit/model-file/onnx';
import { methodOfModel } from './presets.js';

export type { SconetInput } from './sconet/input.js';
export { sconetInput } from './sconet/input.js';

/** Exports an organ model to ONNX, from the network's input to logits. An ensemble's are averaged. */
export const organModelToOnnx = (model: ModelFile): OnnxExport => methodOfModel(model).toOnnx(model);

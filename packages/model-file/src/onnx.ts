export type { OnnxExport } from './onnx/encode.js';
export { encodeOnnx } from './onnx/encode.js';
export type { Attribute, OnnxConstant, OnnxNode, OnnxPort, OnnxValue } from './onnx/graph.js';
export { OnnxGraph } from './onnx/graph.js';
export {
  addFilter,
  convolve,
  cropRim,
  maxPool,
  meanOverMembers,
  sidesOf,
  spatialAxes,
} from './onnx/layers.js';

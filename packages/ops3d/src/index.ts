export { type ActivateOptions, activate } from './activate.js';
export { type AdamState, type AdamStepOptions, adamStep } from './adam.js';
export {
  type FilterAxisOptions,
  type InterpolateAxisOptions,
  filterAxis,
  interpolateAxis,
} from './along-axis.js';
export { type BatchedProductOptions, batchedProduct, gelu, selfAttention, softmax } from './attention.js';
export { preferredBatchSize } from './batch-size.js';
export { type PhasesArgs, conv3dPhases } from './conv-phases.js';
export { type Conv3dOptions, conv3d, upConv3d } from './conv3d.js';
export type { Activation } from './kernels/activation.js';
export type { Padding } from './kernels/pad.js';
export type { Outside } from './kernels/sample.js';
export type { SparseMatrix } from './kernels/sparse.js';
export { layerNorm } from './layer-norm.js';
export { type LinearOptions, linear } from './linear.js';
export {
  type Norm,
  type NormOptions,
  type Normalised,
  batchNorm,
  groupNorm,
  instanceNorm,
} from './normalise.js';
export { type PlainWeights, createVariables, readVariables, volumeToTensor } from './plain-data.js';
export { avgPool3d, interleave3d, maxPool3d, upsample3d } from './pool.js';
export {
  type DecodeArgs,
  type DenseLayer,
  type StackLayers,
  decodeGrids,
  residualStack,
} from './residual-stack.js';
export {
  type Grouping,
  gatherFromCells,
  groupPoints,
  scatterMax,
  scatterMean,
  withoutEmptyCells,
} from './scatter.js';
export type { PerAxis } from './settings.js';
export { untaped, valueAndGradients } from './tape.js';
export { type ResampleOptions, resampleAffine, sampleTrilinear } from './trilinear.js';
export { countMultiplyAdds } from './count-multiply-adds.js';

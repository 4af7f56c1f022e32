export type { BaselineConfig } from './architectures/baseline.js';
export {
  Baseline,
  checkPatchSize,
  describeBaseline,
  initBaselineWeights,
  parseBaselineConfig,
} from './architectures/baseline.js';
export type { GroupNormUNetOptions } from './architectures/blocks.js';
export { denseBlock, denseBlockInit, groupNormUNet, occupancyDecoder } from './architectures/blocks.js';
export type { ImplicitUNetConfig } from './architectures/implicit-unet.js';
export {
  ImplicitUNet,
  cellChannels,
  describeImplicitUNet,
  initImplicitUNetWeights,
  parseImplicitUNetConfig,
} from './architectures/implicit-unet.js';
export { type NnUNetConfig, describeNnUNet } from './architectures/nnunet.js';
export { type SwinUNetrConfig, describeSwinUNetr } from './architectures/swin-unetr.js';
export { type Architectures, describeArchitecture } from './architectures/table.js';
export { type CostOptions, type NetworkCost, networkCost } from './cost.js';
export type { Architecture, Description, DescriptionOptions, Input, InputValues } from './description.js';
export { countParameters, describeNetwork, headWeights, initWeights, weightShapes } from './description.js';
export { weightsFromPytorch } from './from-pytorch.js';
export { add, gelu, leakyRelu, relu } from './layers/activation.js';
export { type ConvOptions, conv, dense, upConv } from './layers/convolution.js';
export { type NormOptions, batchNorm, groupNorm, instanceNorm, layerNorm } from './layers/norms.js';
export { rowsOf, sample } from './layers/points.js';
export { avgPool, concat, maxPool, upsample } from './layers/resizing.js';
export { Network, NetworkBase, type NetworkOptions, type PredictOptions } from './network.js';
export type { RunOptions, Shapes } from './plan.js';
export type { Inner, Rewrite } from './rewrites/rewrite.js';
export type { As, Computed, Holding, Layer, Mode, Operands, Value, Zyx } from './value.js';
export { apply, channelsOf } from './value.js';
export type { Initialiser, Role, WeightSpec } from './weights.js';
export { glorotUniform, heNormal, pytorchUniform, weight } from './weights.js';

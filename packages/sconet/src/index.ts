export type { BaselineConfig } from './baseline.js';
export { Baseline, checkPatchSize, initBaselineWeights, parseBaselineConfig } from './baseline.js';
export type { SconetConfig } from './config.js';
export { paperSconetConfig, parseSconetConfig } from './config.js';
export { sconetWeightsFromPytorch } from './from-pytorch.js';
export { gridSpan } from './grid.js';
export type { ImplicitUNetConfig } from './implicit-unet.js';
export {
  ImplicitUNet,
  cellChannels,
  initImplicitUNetWeights,
  parseImplicitUNetConfig,
} from './implicit-unet.js';
export type { Network } from './network.js';
export { initSconetWeights, sconetWeightShapes } from './parameters.js';
export type { Latent, PointCloud } from './sconet.js';
export { Sconet } from './sconet.js';

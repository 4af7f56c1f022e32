export type { SconetConfig } from './config.js';
export { paperSconetConfig, parseSconetConfig } from './config.js';
export { describeSconet } from './description.js';
export { initSconetWeights, sconetWeightShapes, sconetWeightsFromPytorch } from './parameters.js';
export { gridSpan } from './grid.js';
export type { Latent, PointCloud } from './sconet.js';
export { Sconet } from './sconet.js';
// The networks that SCONet is compared with.
export type { BaselineConfig, ImplicitUNetConfig, NetworkBase as Network } from '@tomokit/networks';
export {
  Baseline,
  ImplicitUNet,
  cellChannels,
  checkPatchSize,
  initBaselineWeights,
  initImplicitUNetWeights,
  parseBaselineConfig,
  parseImplicitUNetConfig,
} from '@tomokit/networks';

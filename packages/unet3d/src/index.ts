export type { PredictOptions, NetworkOptions as UNetOptions } from '@tomokit/networks';
export type { UNetConfig } from './config.js';
export { paperUNetConfig, parseUNetConfig } from './config.js';
export type { UNetInitOptions } from './unet3d.js';
export {
  UNet3d,
  countUNetParameters,
  describeUNet,
  initUNetWeights,
  loadUNet,
  unetWeightShapes,
} from './unet3d.js';

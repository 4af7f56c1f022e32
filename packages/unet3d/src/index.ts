export type { UNetConfig } from './config.js';
export { paperUNetConfig, parseUNetConfig } from './config.js';
export type { PredictOptions, UNetOptions } from './unet3d.js';
export { UNet3d, loadUNet } from './unet3d.js';
export type { UNetInitOptions } from './weights.js';
export { countUNetParameters, initUNetWeights, unetWeightShapes } from './weights.js';

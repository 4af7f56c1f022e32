export { addBaselineUNet, addImpulse } from './onnx/baselines.js';
export { type SconetInputs, addSconet } from './onnx/sconet.js';
export { addImplicitUNet } from './onnx/implicit-unet.js';

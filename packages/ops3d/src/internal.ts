// For tomokit's own packages: not part of the public API.
export { gaussianTaps, mirrorIndex } from './along-axis.js';
export { activeBackendName } from './kernels/kernel.js';
export { checkChoice, checkNumbers, checkPoint, eachAxis } from './settings.js';
export { checkShape, checkTensor } from './shapes.js';
export { takeValues } from './plain-data.js';
export { pool } from './kernels/unpool.js';
export { adamUpdater, checkAdamSettings } from './adam.js';

// For tomokit's own packages: not part of the public API.
export { readWeightsFile } from './model-files.js';

// For tomokit's own packages: not part of the public API.
export { denseLayer } from './layers/convolution.js';
export { countPositions, sampleLayer } from './layers/points.js';
export { concatLayer } from './layers/resizing.js';
export { isMadeBy } from './rewrites/rewrite.js';
export { derive, revise } from './value.js';
export { patchMultiple } from './architectures/baseline.js';

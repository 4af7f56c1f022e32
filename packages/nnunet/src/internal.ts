// For tomokit's own packages: not part of the public API.
export { findStructures } from './configure.js';
export { keepLabels } from './postprocessing.js';
export { readSettings } from './settings.js';

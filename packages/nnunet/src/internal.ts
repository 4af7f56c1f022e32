// For tomokit's own packages: not part of the public API.
export { findStructures } from './configure.js';
export { describeStage, weightsOfFold } from './model.js';
export { keepLabels } from './postprocessing.js';
export { allStages, readSettings } from './settings.js';

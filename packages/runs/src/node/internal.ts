// For tomokit's own packages: not part of the public API. It is quick to load.
export { assertAllDone, describeFailure, explain } from '../failure.js';
export { filesOf, protectInputs, protectOthersFiles, writeOnce } from '../files.js';
export { countOf, isWarning } from '../listeners.js';
export type { StoredModel } from '../models.js';

/** The parts behind the other commands, each loaded when its command runs. */
export const load = {
  inputs: () => import('../cohort/inputs.js'),
  methods: () => import('../methods/index.js'),
  models: () => import('../models.js'),
  predict: () => import('../cohort/predict.js'),
};

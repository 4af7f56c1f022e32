// For tomokit's own packages: not part of the public API.
export { checkEvaluation } from './evaluation.js';
export { scoresOfOrgan } from './organ-statistics.js';
export { frocAreaLimit } from './weighted-froc.js';
export { bootstrapIntervals } from './bootstrap.js';
export { tiedGroups } from './folds.js';

// For tomokit's own packages: not part of the public API.
export { scoresOfOrgan } from './organ-statistics.js';
export { frocAreaLimit } from './weighted-froc.js';

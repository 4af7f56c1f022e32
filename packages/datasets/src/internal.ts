// For tomokit's own packages: not part of the public API.
export { checkCases, splits } from './dataset.js';
export { distinctOrgans, findOrgan } from './organ-names.js';

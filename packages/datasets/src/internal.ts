// For tomokit's own packages: not part of the public API.
export { checkCases, nameKey, splits } from './dataset.js';
export { distinctOrgans, findOrgan } from './organ-names.js';
export { placeOnScan } from './place-on-scan.js';

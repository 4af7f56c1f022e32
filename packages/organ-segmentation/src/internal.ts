// For tomokit's own packages: not part of the public API.
export { measureOrgans } from './organ-volumes.js';

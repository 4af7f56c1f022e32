export type { Case, Dataset } from './dataset.js';
export { formatManifest, parseManifest } from './manifest.js';

export type { Case, Dataset } from './dataset.js';
export type { Aneurysm } from './node/aneurysms.js';
export { loadAneurysms } from './node/aneurysms.js';
export type { DatasetOptions } from './node/manifest-files.js';
export { readDataset, writeManifest } from './node/manifest-files.js';

export type { NamedModel } from './node/by-name.js';
export { listModels, loadModel, modelPath } from './node/by-name.js';
export type { FetchOptions } from './node/download.js';
export { fetchModel } from './node/fetch-model.js';

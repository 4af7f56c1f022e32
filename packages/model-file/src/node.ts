export { fileSource } from './node/file-source.js';
export { readModel, writeModel } from './node/model-files.js';

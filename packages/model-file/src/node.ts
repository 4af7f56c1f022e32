export { readModel, writeModel } from './node/model-files.js';

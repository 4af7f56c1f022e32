export { loadModel, modelPath } from './node/by-name.js';

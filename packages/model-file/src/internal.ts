// For tomokit's own packages: not part of the public API.
export { checkNotDisposed } from './arguments.js';
export { checkModel } from './model.js';
export { inheritedCard } from './card.js';
export { checksumOf } from './checksum.js';
export { loadMembers } from './ensemble.js';
export { PythonName } from './pickle.js';
export { checkCheckpointStart, interpretCheckpoint } from './pytorch.js';
export { checkSafetensorsStart } from './safetensors.js';
export { parseJson, parseSettings } from './settings.js';
export { checkWeights } from './weights.js';
export { storedBytes } from './model.js';

export { ConfusionAccumulator } from './accumulator.js';
export type { Confusion, ConfusionOptions, Labels } from './confusion.js';
export { countConfusion } from './confusion.js';
export type { BinaryCounts } from './scores.js';
export { binaryCounts, cohenKappa, dice } from './scores.js';
export type { TensorLike } from './tensors.js';
export { countTensorConfusion } from './tensors.js';

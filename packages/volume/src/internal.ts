// For tomokit's own packages: not part of the public API.
export { aboutFile, note, warning } from './errors.js';
export { shuffle } from './random.js';
export { hashedBytes } from './hashed-bytes.js';
export { groupBy } from './group-by.js';
export type { LabelRun } from './label-runs.js';
export { forEachRun } from './label-runs.js';
export { orderToRas } from './orientation.js';
export { closestRasGrid, gridWithAxesOf, withAxesOf } from './reorient.js';
export { cornerGapMm } from './same-grid.js';
export { countingSort } from './counting-sort.js';
export { availableMemoryBytes } from './memory.js';
export { checkList, checkOptions, checkRandom, checkText, wrongArgument } from './arguments.js';
export {
  checkFill,
  checkGrid,
  checkLabelMap,
  checkTypedData,
  checkValues,
  checkVolume,
  copyOf,
  voxelAt,
  zerosLike,
} from './volume.js';
export { abortable, awaitedLater, tracked } from './progress.js';
export { formatQuantity, formatScore } from './format-number.js';
export { allowableCodes } from './unfit.js';
export { reach } from './reach.js';
export { clamp, forEachChunk, lerp, roundHalfToEven } from './values.js';

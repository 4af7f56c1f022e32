// For tomokit's own packages: not part of the public API.
export { validationOf } from './best-weights.js';
export { checkTraining, hashScan, loadCase } from './cases.js';
export { meanLogits, meanOf } from './ensemble.js';
export { startTraining } from './fit.js';
export { prepareCase } from './prepare-case.js';
export {
  checkCount,
  checkDuration,
  checkFinite,
  checkIsScan,
  checkSeed,
  configNamed,
  untrainedFinding,
} from './pipeline-checks.js';
export type { MemoryOptions } from './memory.js';
export { hostShare, lossBytes, refuseBeyond } from './memory.js';

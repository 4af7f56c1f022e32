// For tomokit's own packages: not part of the public API.
export { checkTraining, hashScan, loadCase } from './cases.js';
export { meanLogits, meanOf } from './ensemble.js';
export { prepareCase, startTraining } from './fit.js';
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
export { hostShare, refuseBeyond } from './memory.js';

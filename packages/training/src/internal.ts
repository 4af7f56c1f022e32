// For tomokit's own packages: not part of the public API.
export { checkTraining, hashScan, loadCase } from './cases.js';
export {
  checkBackend,
  checkCount,
  checkDuration,
  checkIsScan,
  checkOptions,
  checkSeed,
  untrainedFinding,
} from './pipeline-checks.js';
export { updatesFor } from './updates.js';

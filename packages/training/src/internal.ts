// For tomokit's own packages: not part of the public API.
export { checkTraining, hashScan, loadCase } from './cases.js';
export { checkCount, checkDuration, checkIsScan, checkSeed, untrainedFinding } from './pipeline-checks.js';
export { updatesFor } from './updates.js';
export type { MemoryOptions } from './memory.js';
export { hostShare, refuseBeyond } from './memory.js';

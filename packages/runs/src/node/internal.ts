// For tomokit's own packages: not part of the public API. It is quick to load.
export { readAhead } from '../cohort/read-ahead.js';
export { assertAllDone, assertAllPredicted, assertNoFailures, describeFailure } from '../failure.js';
export { filesOf, protectInputs, protectOthersFiles, writeOnce } from '../files.js';
export { countOf, describeRun, formatDuration, isWarning } from '../listeners.js';
export { tasks } from '../tasks/index.js';
export type { StoredModel } from '../models.js';

/** The parts behind the other commands, each loaded when its command runs. */
export const load = {
  config: () => import('../training/config-file.js'),
  methods: () => import('../methods/index.js'),
  models: () => import('../models.js'),
  trainer: () => import('../training/presets.js'),
} satisfies Record<string, () => Promise<object>>;

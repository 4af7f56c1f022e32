// For tomokit's own packages: not part of the public API.
export { readStudyRecord } from './open-study.js';
export { checkSbatchOptions, queuedJobs } from './slurm.js';
export { readJobRecord, removeJobRecord, writeJobRecord } from './job-records.js';
export { readScores } from './stored.js';
export { tieCases } from './study-split.js';

// For tomokit's own packages: not part of the public API.
export { readStudyRecord } from './open-study.js';
export { checkSbatchOptions, queuedJobs } from './slurm.js';
export { readTaskRecord, removeTaskRecord, writeTaskRecord } from './task-records.js';
export { readScores } from './stored.js';

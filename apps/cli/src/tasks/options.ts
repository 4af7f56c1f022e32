export { type JobChoice as TaskChoice, slurmOptions, wordsOf } from '../jobs.js';

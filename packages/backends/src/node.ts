export type { BackendReport, ExamineOptions, Machine } from './node/examine.js';
export { autoChoice, describeMachine, examineBackends } from './node/examine.js';

// For tomokit's own packages: not part of the public API.
export type { LabelSurvey } from './labelled-scan.js';
export { labelsSchema, outlinedAnywhere, surveyLabels, withoutUnseen } from './labelled-scan.js';
export { checkVoxelCount, outputGrid } from './labeller.js';
export { scoreLabeller } from './validation.js';
export { bestClass, scoreLogits } from './step-scores.js';

export type { Case, Dataset, ReferenceColumn, Split } from './dataset.js';
export type { LabelNames } from './label-names.js';
export { parseLabelNames } from './label-names.js';
export type { Lesions } from './lesions.js';
export { formatManifest, parseManifest } from './manifest.js';
export { ignoreLabel } from './organ-names.js';
export type { TrainingSelection } from './splits.js';
export { selectTrainingCases } from './splits.js';
export type { SeriesFilter } from './choose-series.js';

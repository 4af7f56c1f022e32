export type { LabelledScan } from './labelled-scan.js';
export type { Labeller, LabellerOptions, Labels, SegmentingMethod } from './labeller.js';
export type { SegmentationScores } from './step-scores.js';

export type { LabelledScan } from './labelled-scan.js';
export type { Labeller, LabellerOptions, Labels, SegmentingMethod } from './labeller.js';
export type { SegmentationScores } from './step-scores.js';
export type { SlidingWindowConfig, SlidingWindowPreprocessing } from './sliding-window/config.js';
export type { SlidingWindowTypes } from './sliding-window/method.js';
export { slidingWindowMethod } from './sliding-window/method.js';
export type { SegmentationModelOptions } from './sliding-window/model.js';
export { segmentationModel } from './sliding-window/model.js';

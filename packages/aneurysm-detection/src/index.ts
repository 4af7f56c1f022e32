export type { AneurysmCheck, AneurysmCheckOptions, AneurysmPlace } from './check-aneurysms.js';
export { checkAneurysms } from './check-aneurysms.js';
export type { FindDetectionsOptions } from './detections.js';
export { findDetections } from './detections.js';
export type { DetectOptions, DetectResult, Detector } from './detector.js';
export { createDetector } from './detector.js';
export type { SearchOptions } from './prepare-scan.js';
export type { AneurysmInitOptions } from './model.js';
export { initAneurysmModel, joinAneurysmModels } from './model.js';
export type { AnnotatedScan } from './prepare-case.js';
export type { AneurysmPresetName } from './presets.js';
export { aneurysmPresets } from './presets.js';
export type { AneurysmRecipe } from './recipe.js';
export { aneurysmRecipeSchema } from './recipe.js';
export type { AneurysmStartOptions } from './start.js';
export { aneurysmRecipeFor } from './start.js';
export type { AneurysmScores, AneurysmTypes } from './method.js';
export { aneurysmMethod } from './method.js';
export type {
  AneurysmCase,
  AneurysmCohortOptions,
  AneurysmPreviewOptions,
  AneurysmStep,
  AneurysmTrainOptions,
} from './train.js';
export { previewAneurysmPatches, trainAneurysmModel } from './train.js';
export type { TrainingPatch } from './training-patches.js';
export type { AneurysmVariant } from './ablation.js';
export { aneurysmAblation, paperNegatives } from './ablation.js';
export type { SweepOptions } from './sweep-thresholds.js';
export { sweepThresholds } from './sweep-thresholds.js';
export type { CohortSize } from './estimate-steps.js';
export { estimateAneurysmSteps } from './estimate-steps.js';
export type { AneurysmResultFiles } from './result-files.js';
export { aneurysmResultFiles, formatMeasuredDetections } from './result-files.js';

export type { LabelledScan } from '@tomokit/segmentation';
export type { MemoryOptions } from '@tomokit/training';
export type { OrganAblationRow } from './ablation.js';
export { organAblation } from './ablation.js';
export type {
  BaselinePreprocessing,
  BaselinePreset,
  ImpulsePreset,
  SwinPreset,
  UNetPreset,
} from './baselines/settings.js';
export type { ImplicitPreset } from './implicit/settings.js';
export type { SconetImportOptions } from './sconet/import-checkpoint.js';
export { importSconetCheckpoint } from './sconet/import-checkpoint.js';
export type { LabelOptions } from './labelling.js';
export { organNames } from './organ-names.js';
export type { Measurement, OrganVolume } from './organ-volumes.js';
export type { OrganPatch, PatchSample } from './baselines/samples.js';
export type { PointSample } from './sconet/samples.js';
export type { OrganResultFiles } from './result-files.js';
export { organResultFiles } from './result-files.js';
export { checkHounsfield } from './scan-checks.js';
export type {
  DescriptorCoding,
  OrganPreprocessing,
  OrganTraining,
  SconetPreset,
  SlidingWindow,
} from './sconet/settings.js';
export type { TrainedOn } from './settings.js';
export { withStatistics } from './statistics.js';
export { volumeRows, withSides } from './volume-table.js';
export type { SegmentOptions, SegmentResult } from './labeller.js';
export type { OrganTypes } from './learner.js';
export { organMethods, segmentationMethods } from './methods.js';
export type { OrganMethod } from './organ-method.js';
export type { OrganCase } from './prepare-case.js';
export type {
  BaselinePresetName,
  OrganInitOptions,
  OrganPreset,
  OrganPresetName,
  OrganPresetOptions,
  OrganStartOptions,
} from './presets.js';
export {
  countOrganParameters,
  initOrganModel,
  joinOrganModels,
  organPresetOf,
  organPresetSchema,
  organPresets,
  organRecipeFor,
} from './presets.js';
export type { Segmenter } from './segmenter.js';
export { createSegmenter } from './segmenter.js';
export type {
  OrganCohortOptions,
  OrganPreviewOptions,
  OrganSample,
  OrganStep,
  OrganTrainOptions,
} from './train.js';
export { countOrganSteps, previewOrganSamples, trainOrganModel } from './train.js';

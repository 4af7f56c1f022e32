export type { OrganAblationRow } from './ablation.js';
export { organAblation } from './ablation.js';
export type {
  BaselinePreprocessing,
  BaselinePreset,
  ImpulsePreset,
  UNetPreset,
} from './baselines/settings.js';
export type { OrganStartOptions } from './fine-tune.js';
export { organPresetOf, organRecipeFor } from './fine-tune.js';
export type { ImplicitPreset } from './implicit/settings.js';
export type { SconetImportOptions } from './sconet/import-checkpoint.js';
export { importSconetCheckpoint } from './sconet/import-checkpoint.js';
export type { LabelOptions } from './labelling.js';
export type { MemoryOptions } from './memory.js';
export type { OrganInitOptions } from './model.js';
export { countOrganParameters, initOrganModel, joinOrganModels } from './model.js';
export { organNames } from './organ-names.js';
export type { Measurement, OrganVolume } from './organ-volumes.js';
export type { OrganPatch, PatchSample } from './baselines/samples.js';
export type { PointSample } from './sconet/samples.js';
export type { LabelledScan } from './prepare-case.js';
export type { OrganCohortOptions, OrganCase } from './prepare-cohort.js';
export type { BaselinePresetName, OrganPreset, OrganPresetName, OrganPresetOptions } from './presets.js';
export { organPresetSchema, organPresets } from './presets.js';
export type { OrganPreviewOptions, OrganSample } from './preview.js';
export { previewOrganSamples } from './preview.js';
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
export type { SegmentOptions, SegmentResult, Segmenter } from './segmenter.js';
export { createSegmenter } from './segmenter.js';
export type { TrainedOn } from './settings.js';
export type { OrganStep, OrganTrainOptions } from './train.js';
export { countOrganSteps, trainOrganModel } from './train.js';
export { volumeRows, withSides } from './volume-table.js';

export type { ImportOptions } from './import-checkpoint.js';
export { importSconetCheckpoint } from './import-checkpoint.js';
export type { InitOptions } from './model.js';
export { initOrganModel } from './model.js';
export type { Measurement, OrganVolume } from './organ-volumes.js';
export type { LabelledScan } from './prepare-case.js';
export type { OrganCase } from './prepare-cohort.js';
export type { OrganPresetName, PresetOptions } from './presets.js';
export { organNames, organPresets } from './presets.js';
export { checkHounsfield } from './scan-checks.js';
export type { SegmentOptions, Segmentation, Segmenter } from './segmenter.js';
export { createSegmenter } from './segmenter.js';
export type {
  DescriptorCoding,
  OrganPreprocessing,
  OrganPreset,
  OrganTraining,
  SlidingWindow,
  TrainedOn,
} from './settings.js';
export type { OrganStep, OrganTrainOptions } from './train.js';
export { trainOrganModel } from './train.js';

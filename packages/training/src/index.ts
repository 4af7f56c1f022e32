export type { AdamW, AdamWOptions, AdamWState, Optimiser } from './adamw.js';
export { createAdamW } from './adamw.js';
export type { ValidationCard } from './best-weights.js';
export type { FocalOptions, OverlapOptions } from './binary-losses.js';
export { binaryCrossEntropy, diceLoss, focalLoss, softKappaLoss } from './binary-losses.js';
export type { ArrayCache, CachedArray } from './cache.js';
export { memoryCache } from './cache.js';
export type { CohortOptions, TrainingCase } from './cases.js';
export type { Checkpoint, CheckpointStore, ExtraState, TrainingState } from './checkpoint.js';
export type { ClassLabels, DiceOptions, PartialLabels } from './dice-cross-entropy.js';
export { diceCrossEntropy, regionDiceCrossEntropy } from './dice-cross-entropy.js';
export type { FitConfig, LengthOptions } from './fit-config.js';
export { countSteps, fitSchemas } from './fit-config.js';
export type { FitOptions, FitStep } from './fit.js';
export { fit } from './fit.js';
export { registerGradients } from './gradients.js';
export type { MeasuringHooks, TrainingCost } from './measure.js';
export { measureTraining } from './measure.js';
export type { MemoryOptions } from './memory.js';
export type {
  FineTuning,
  Learner,
  Method,
  MethodTypes,
  Pass,
  PredictingMethod,
  PrepareOptions,
  Run,
  Sampler,
  Validator,
} from './method.js';
export { methodOf } from './method.js';
export { createMuon } from './muon.js';
export type { Channels } from './pipeline-checks.js';
export { checkChannels } from './pipeline-checks.js';
export type { RateSchedule, WarmupCosineOptions } from './rates.js';
export { constantRate, polynomialRate, warmupCosineRate } from './rates.js';
export type { SgdOptions } from './sgd.js';
export { createSgd } from './sgd.js';
export type { StallWatch } from './stall.js';
export { watchForStall } from './stall.js';
export { encodeEventHeader, encodeScalarEvent } from './tensorboard.js';
export type { LossResult, StepReport, TrainOptions } from './train.js';
export { train } from './train.js';
export type { ValidationScores, ValidationWork } from './validation.js';

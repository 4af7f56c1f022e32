// What is specific to one kind of organ network. `organMethod` builds a whole Method from it.
import type * as tf from '@tensorflow/tfjs-core';
import type { ModelFile, Weights } from '@tomokit/model-file';
import type { OnnxGraph } from '@tomokit/model-file/onnx';
import type { NetworkCost } from '@tomokit/networks';
import type { Network } from '@tomokit/sconet';
import type { PartialLabels, Pass, PrepareOptions, ValidationWork } from '@tomokit/training';
import type { Grid, LabelMap, Random, Volume } from '@tomokit/volume';
import type { ZodType } from 'zod';
import type { CompactLabels } from './compact-labels.js';
import type { LabelOptions, Labelled } from './labelling.js';
import type { Clamped } from './normalise.js';
import type { Settings, optimisation } from './settings.js';

export interface BasePreset {
  readonly labels: readonly string[];
  readonly architecture: object;
  readonly preprocessing: Clamped;
  readonly training: Settings<typeof optimisation>;
}

/** A step's input, and the label of each row of its logits. */
export interface BaseSample {
  readonly labels: Int32Array;
}

/** A model's metadata, checked. */
export interface ModelSettings<Preset extends BasePreset = BasePreset, Config = unknown> {
  readonly labels: readonly string[];
  readonly config: Config;
  readonly preprocessing: Preset['preprocessing'];
}

/** What training keeps of a case. */
export interface CaseSampler<Sample = BaseSample> {
  readonly draw: (random: Random) => Sample;
  /** The label that its samples ignore, if not the case's own. */
  readonly ignore?: number;
  /** The labels of which most lies beyond the preset's `clamp`. */
  readonly clamped?: readonly number[];
}

/** A loss, given one row of logits for each of `labels`. */
type Loss = (logits: tf.Tensor2D, labels: Int32Array, partial: PartialLabels) => tf.Scalar;

export interface OrganParts<
  Preset extends BasePreset = BasePreset,
  Config extends { readonly classes: number } = { readonly classes: number },
  Net extends Network = Network,
  Sample extends BaseSample = BaseSample,
> {
  readonly name: string;
  /** The values of `architecture.kind` that it handles. */
  readonly kinds: readonly string[];
  readonly schema: ZodType<Preset> & { readonly shape: { preprocessing: ZodType<Preset['preprocessing']> } };
  /** Fine-tuning defaults to the preset named after the model's kind, or else to `default`. */
  readonly presets: Readonly<Record<string, Preset>>;

  /** Checks an architecture that states its classes. */
  parseNetwork(architecture: object, preprocessing: Preset['preprocessing']): Config;
  initWeights(config: Config, random: Random): Weights;
  /** The layer that gives the logits. Fine-tuning widens it for new organs. */
  readonly head: string;
  createNetwork(config: Config, weights: Weights): Net;
  graph(model: ModelFile, config: Config, preprocessing: Preset['preprocessing']): OnnxGraph;

  /** The scan is in its closest RAS order, and its labels upright. */
  prepare(
    source: { scan: Volume; map: LabelMap; outline: CompactLabels },
    preset: Preset,
    options: PrepareOptions,
  ): Promise<CaseSampler<Sample>>;
  /** The cost of one training step's forward pass, and how many `rows` of logits it gives. */
  costOfStep(preset: Preset): Pick<NetworkCost, 'multiplyAdds' | 'trainBytes'> & { readonly rows: number };
  logitsOf(network: Net, sample: Sample): tf.Tensor2D;
  /** Accumulates the gradient in parts if the sample is too large for one pass. Otherwise undefined. */
  passInParts?(network: Net, sample: Sample, lossOf: (logits: tf.Tensor2D) => tf.Scalar): Pass | undefined;
  /** A term to add to the preset's loss. `done` is the share of the run that is complete. */
  extraLoss?(preset: Preset, done: number): Loss | undefined;
  /** Gives the preprocessing to store, calibrated on the trained network's output for training samples. */
  calibrate?(
    preset: Preset,
    predict: (step: number) => Promise<{ labels: Int32Array; logits: Float32Array }>,
  ): Promise<Preset['preprocessing']>;
  /** Merges the members' calibrations into preprocessing settings for the ensemble. */
  joinCalibrations?(members: readonly Preset['preprocessing'][]): object;

  /** The bytes of the network's input and of its tensors. `scan` is in its closest RAS order. */
  bytesToLabel(settings: ModelSettings<Preset, Config>, members: number, scan: Grid): [number, number];
  /** The cost of labelling an axis-aligned scan, in multiply-adds. `pass` is a step's forward cost. */
  workToLabel(preset: Preset, scan: Grid, pass: number): Omit<ValidationWork, 'step'>;
  /** Both grids are in their closest RAS order. */
  label(
    networks: readonly Net[],
    settings: ModelSettings<Preset, Config>,
    job: { scan: Volume; target: Grid },
    options: LabelOptions,
  ): Promise<Labelled>;
}

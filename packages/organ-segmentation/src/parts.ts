// What a kind of organ model brings. `organMethod` makes a whole Method of it.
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

/** A row of logits for each of `labels`. */
type Loss = (logits: tf.Tensor2D, labels: Int32Array, partial: PartialLabels) => tf.Scalar;

export interface OrganParts<
  Preset extends BasePreset = BasePreset,
  Config extends { readonly classes: number } = { readonly classes: number },
  Net extends Network = Network,
  Sample extends BaseSample = BaseSample,
> {
  readonly name: string;
  /** Of the architectures that it owns. */
  readonly kinds: readonly string[];
  readonly schema: ZodType<Preset> & { readonly shape: { preprocessing: ZodType<Preset['preprocessing']> } };
  /** The one that is named as a kind, or else `default`, says how a model of that kind is fine-tuned. */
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
  /** Of a step's pass, which gives so many `rows` of logits. */
  costOfStep(preset: Preset): Pick<NetworkCost, 'multiplyAdds' | 'trainBytes'> & { readonly rows: number };
  logitsOf(network: Net, sample: Sample): tf.Tensor2D;
  /** A pass that has found its gradient already, if the sample is too large to be learnt at once. */
  passInParts?(network: Net, sample: Sample, lossOf: (logits: tf.Tensor2D) => tf.Scalar): Pass | undefined;
  /** Added to the preset's loss, when this share of the run is `done`. */
  extraLoss?(preset: Preset, done: number): Loss | undefined;
  /** The preprocessing to store, from what the trained network makes of the samples of some steps. */
  calibrate?(
    preset: Preset,
    predict: (step: number) => Promise<{ labels: Int32Array; logits: Float32Array }>,
  ): Promise<Preset['preprocessing']>;
  /** What an ensemble has in place of its members' calibrations. */
  joinCalibrations?(members: readonly Preset['preprocessing'][]): object;

  /** The bytes of the network's input and of its tensors. `scan` is in its closest RAS order. */
  bytesToLabel(settings: ModelSettings<Preset, Config>, members: number, scan: Grid): [number, number];
  /** In multiply-adds, given those of a step's pass. `scan` is upright. */
  workToLabel(preset: Preset, scan: Grid, pass: number): Omit<ValidationWork, 'step'>;
  /** Both grids are in their closest RAS order. */
  label(
    networks: readonly Net[],
    settings: ModelSettings<Preset, Config>,
    job: { scan: Volume; target: Grid },
    options: LabelOptions,
  ): Promise<Labelled>;
}

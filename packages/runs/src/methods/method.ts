import type { DetectOptions, DetectResult } from '@tomokit/aneurysm-detection';
import type { ModelFile } from '@tomokit/model-file';
import type { OnnxExport } from '@tomokit/model-file/onnx';
import type { OpenOptions } from '@tomokit/nnunet';
import type { SegmentResult } from '@tomokit/organ-segmentation';
import type { AllowOptions, Finding, TaskOptions, Volume } from '@tomokit/volume';

/** Which of an nnU-Net's networks run, and how. Only `structures` suits other models too. */
export interface ModelChoices extends Omit<OpenOptions, 'postprocessing'> {
  /** The path of a `postprocessing.pkl`, or `true` for the one in the model's folder. */
  readonly postprocessing?: string | true;
}

/** How `detect` runs its model. */
export interface DetectSettings extends AllowOptions, Omit<ModelChoices, 'structures' | 'postprocessing'> {
  /** The probability from which a voxel counts. Default: the model's. */
  readonly threshold?: number;
  /** Also runs the tiles that hold nothing as bright as blood. */
  readonly allTiles?: boolean;
  /** `false` searches the whole scan. */
  readonly skullStrip?: boolean;
  /** The path of a brain mask on the scan's grid, in place of the skull strip. */
  readonly mask?: string;
}

/** How `segment` runs its model. */
export interface SegmentSettings extends AllowOptions, ModelChoices {
  /** Of an nnU-Net: also writes each label's probability. */
  readonly probabilities?: boolean;
  /** Of a cascade: the path of labels on the scan's grid, to take in place of its first stage's. */
  readonly previousStage?: string;
  /** Labels cubic voxels of this side. Default: the scan's own. */
  readonly spacingMm?: number;
  /** Queries the network at every voxel, instead of coarse to fine. */
  readonly dense?: boolean;
  /** Default 0. */
  readonly seed?: number;
}

export interface Detected extends Pick<
  DetectResult,
  'detections' | 'probability' | 'searched' | 'keptMl' | 'tiles'
> {
  readonly findings: readonly Finding[];
}

export interface Segmented extends Pick<SegmentResult, 'labels' | 'volumes'> {
  /** By each label's name. */
  readonly probabilities?: Readonly<Record<string, Volume<Float32Array>>>;
  readonly findings: readonly Finding[];
}

/** A model on the active backend. Each result's arrays must be its own, as they may move to another thread. */
interface Detector {
  readonly threshold: number;
  readonly minVolumeMm3: number;
  detect(channels: readonly Volume[], options: DetectOptions): Promise<Detected>;
  dispose(): void;
}

interface Segmenter {
  segment(channels: readonly Volume[], progress: TaskOptions): Promise<Segmented>;
  dispose(): void;
}

/** What a kind of model can do. `Model` has the path that it was read from. */
export interface Method<Model = ModelFile & { readonly path: string }> {
  /** The names of the model's channels, if it takes them as `NAME_0000` files or as a 4D file. */
  channelsOf?(model: Model): readonly string[] | undefined;
  /** Whether a single slice is a scan to it. */
  takesSlices?(model: Model): boolean;
  openDetector?(model: Model, settings: DetectSettings): Detector | Promise<Detector>;
  openSegmenter?(model: Model, settings: SegmentSettings): Segmenter | Promise<Segmenter>;
  toOnnx(model: Model): OnnxExport | Promise<OnnxExport>;
}

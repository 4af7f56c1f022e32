import type { DetectOptions, DetectResult } from '@tomokit/aneurysm-detection';
import type { ModelFile } from '@tomokit/model-file';
import type { OnnxExport } from '@tomokit/model-file/onnx';
import type { OpenOptions } from '@tomokit/nnunet';
import type { SegmentResult } from '@tomokit/organ-segmentation';
import type { AllowOptions, Finding, TaskOptions, Volume } from '@tomokit/volume';

/** Which of an nnU-Net's networks run, and how. Only `structures` also applies to other models. */
export interface ModelChoices extends Omit<OpenOptions, 'postprocessing'> {
  /** The path of a `postprocessing.pkl`, or `true` for the one in the model's folder. */
  readonly postprocessing?: string | true;
}

/** How `detect` runs its model. */
export interface DetectSettings extends AllowOptions, Omit<ModelChoices, 'structures' | 'postprocessing'> {
  /** The lowest probability at which a voxel counts as aneurysm. Default: the model's. */
  readonly threshold?: number;
  /** Also runs the tiles with no voxel as bright as blood, which are skipped by default. */
  readonly allTiles?: boolean;
  /** `false` searches the whole scan. Default: the skull is stripped as in training. */
  readonly skullStrip?: boolean;
  /** The path of a brain mask on the scan's grid, in place of the skull strip. */
  readonly mask?: string;
}

/** How `segment` runs its model. */
export interface SegmentSettings extends AllowOptions, ModelChoices {
  /** For an nnU-Net: also writes each label's probability map. */
  readonly probabilities?: boolean;
  /** For an nnU-Net cascade: the path of labels on the scan's grid, to replace the first stage's output. */
  readonly previousStage?: string;
  /** The isotropic spacing of the output label map, in mm. Default: the scan's own grid. */
  readonly spacingMm?: number;
  /** Queries the network at every voxel, instead of coarse to fine. */
  readonly dense?: boolean;
  /** The seed of SCONet's sampling of contour points. Default 0. */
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

/** A model on the active backend. Results must not share arrays, which may be transferred to a worker. */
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
  /** Whether the model accepts a scan of a single slice, as a 2D nnU-Net does. */
  takesSlices?(model: Model): boolean;
  openDetector?(model: Model, settings: DetectSettings): Detector | Promise<Detector>;
  openSegmenter?(model: Model, settings: SegmentSettings): Segmenter | Promise<Segmenter>;
  toOnnx(model: Model): OnnxExport | Promise<OnnxExport>;
}

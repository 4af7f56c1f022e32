import { organKey } from '@tomokit/annotations/internal';
import type { ModelFile } from '@tomokit/model-file';
import type { SlidingWindowPreprocessing } from '@tomokit/segmentation';
import { type Grid, axisCodes, perAxis, spacingMm } from '@tomokit/volume';
import { type NnunetModel, describeStage, weightsOfFold } from './model.js';
import { worldAxisOf } from './predict/view.js';
import { type Stage, readSettings } from './settings.js';

/** The options of `nnunetForTuning`. */
export interface TuningOptions {
  /** One of your scans. It gives the axis order, if the model does not reorient scans itself. */
  readonly scan: Grid;
  /** Your label names. Of TotalSegmentator's networks, the one that predicts most of them is chosen. */
  readonly labels: readonly string[];
}

/** Converts a model's first fold (of a cascade's first stage) for fine-tuning with `slidingWindowMethod`. */
export async function nnunetForTuning(
  model: NnunetModel,
  { scan, labels: wanted }: TuningOptions,
): Promise<ModelFile> {
  const { stages, channels } = readSettings(model);
  const { labels: all, card } = model.metadata;
  const organs = wanted.map((name) => organKey(name).organ);
  const known = ({ outputs }: Stage) =>
    outputs.filter((label) => organs.includes(organKey(all[label]).organ)).length;
  const [stage] = stages.filter(({ previousLabels }) => !previousLabels).sort((a, b) => known(b) - known(a));
  const stored = axisCodes(scan.affine);
  const codes = [2, 1, 0].map((axis) => (stage.axes ?? stored)[2 - stage.transpose[axis]]);
  const ownMm = (code: string) =>
    spacingMm(scan.affine)[[...stored].map(worldAxisOf).indexOf(worldAxisOf(code))];
  const preprocessing: SlidingWindowPreprocessing = {
    channels: channels.map((name, i) => ({ name, normalisation: stage.normalisation[i] })),
    axes: codes.join(''),
    crop: true,
    spacingMm: perAxis((axis) => stage.spacingMm[2 - axis] ?? ownMm(codes[axis])),
    order: stage.resampling.image.order,
    patchVoxels: perAxis((axis) => stage.patchVoxels[2 - axis]),
    ...(stage.paints && { regions: {} }),
  };
  const labels = [...(stage.paints ? [0] : []), ...stage.outputs].map((label) => all[label]);
  const architecture = describeStage(model, stage).architecture!;
  return {
    metadata: { task: 'segmentation', architecture, preprocessing, labels, card },
    weights: await weightsOfFold(model, stage, stage.folds[0]),
  };
}

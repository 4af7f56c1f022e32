import { pointPositions } from '@tomokit/pointcloud-features';
import type { LabelledScan } from '@tomokit/segmentation';
import { checkVoxelCount, surveyLabels, type LabelSurvey } from '@tomokit/segmentation/internal';
import { type PrepareOptions, type TrainingCase, checkChannels } from '@tomokit/training';
import { resampleLabels, toClosestRas, valueRange } from '@tomokit/volume';
import { type CompactLabels, compactLabels } from './compact-labels.js';
import { normaliseScan } from './normalise.js';
import type { BasePreset, CaseSampler, OrganParts } from './parts.js';
import { assertExtent, assertValues, channelNames } from './scan-checks.js';
import type { TrainedOn } from './settings.js';
import { describeCase } from './trained-on.js';
import { uprightGrid } from './upright.js';

/** A scan to train on. `organCases` of `@tomokit/datasets/node` gives those of a data set. */
export interface OrganCase extends TrainingCase<LabelledScan> {
  /** The name of each label value, from 0, the background. Used when the `labels` option is not given. */
  readonly names?: readonly string[];
}

export interface TaughtScan extends LabelledScan {
  /** The labels that were filled in by the model being fine-tuned, not by an annotator. */
  readonly inherited?: readonly number[];
}

export interface PreparedCase extends LabelSurvey, CaseSampler, Pick<TaughtScan, 'inherited'> {
  readonly summary: TrainedOn;
}

function organSpanMm({ grid, surface }: CompactLabels): number | null {
  const heights = pointPositions({ grid, voxels: surface }).filter((_, i) => i % 3 === 2);
  const [low, high] = valueRange(heights);
  return high >= low ? Math.round(high - low) : null;
}

export async function prepareCase(
  parts: OrganParts,
  labelled: TaughtScan,
  preset: BasePreset,
  options: PrepareOptions,
): Promise<PreparedCase> {
  const [stored] = checkChannels(labelled.scan, channelNames(preset.preprocessing));
  const survey = surveyLabels(labelled, preset.labels);
  const given = toClosestRas(stored);
  assertExtent(given);
  assertValues(given, preset.preprocessing);
  const scan = normaliseScan(given, preset.preprocessing);
  const upright = uprightGrid(scan);
  checkVoxelCount(upright, 'crop the oblique scan');
  const map = upright === scan ? toClosestRas(labelled.labels) : resampleLabels(labelled.labels, upright);
  const grid = { size: upright.size, affine: upright.affine };
  const outline = { ...compactLabels(map, preset.labels.length), grid };
  const summary = describeCase(given, organSpanMm(outline), preset.preprocessing);
  const sampler = await parts.prepare({ scan, map, outline }, preset, options);
  return { ...survey, ...sampler, inherited: labelled.inherited, summary };
}

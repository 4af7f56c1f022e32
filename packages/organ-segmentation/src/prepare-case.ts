import { pointPositions } from '@tomokit/pointcloud-features';
import type { ArrayCache } from '@tomokit/training';
import {
  type LabelMap,
  type Random,
  type TaskOptions,
  TomokitError,
  type Volume,
  assertSameGrid,
  resampleLabels,
  toClosestRas,
  valueRange,
} from '@tomokit/volume';
import { checkVolume, forEachRun } from '@tomokit/volume/internal';
import { type CompactLabels, compactLabels } from './compact-labels.js';
import { prepareWarpedPatches } from './implicit/samples.js';
import { normaliseScan } from './normalise.js';
import { type PatchSample, preparePatches } from './baselines/samples.js';
import { type PointSample, preparePoints } from './sconet/samples.js';
import { type OrganPreset, isBaseline, isImplicit } from './presets.js';
import { assertExtent, assertValues } from './scan-checks.js';
import type { TrainedOn } from './settings.js';
import { describeCase } from './trained-on.js';
import { checkVoxelCount, uprightGrid } from './upright.js';

/** What an organ case's `load` gives. */
export interface LabelledScan {
  readonly scan: Volume;
  /** On the scan's grid. */
  readonly labels: LabelMap;
  /** A value of the map, past those of the organs, whose voxels teach nothing. */
  readonly ignore?: number;
  /** The organs that nobody outlined in this case. They are not taught as background. */
  readonly unlabelled?: readonly string[];
}

export interface TaughtScan extends LabelledScan {
  /** By label value: the organs that the model being fine-tuned outlined in it. */
  readonly inherited?: readonly number[];
}

export type Sample = PointSample | PatchSample;

export interface PreparedCase extends Pick<TaughtScan, 'inherited'> {
  readonly draw: (random: Random) => Sample;
  readonly ignore?: number;
  /** By label value: the organs that the map holds, and those that it says nothing of. */
  readonly outlined: readonly number[];
  readonly unlabelled: readonly number[];
  /** The labels of which most lies beyond the preset's `clamp`. */
  readonly clamped?: readonly number[];
  readonly summary: TrainedOn;
}

function listOutlined(labels: LabelMap, names: readonly string[], ignore?: number): number[] {
  const held = new Set<number>();
  forEachRun(labels, ({ label }) => held.add(label));
  const values = [...held].filter((label) => label !== ignore);
  const stray = values.find((label) => !(label in names));
  if (stray === undefined) return values;
  const declared = names.map((name, label) => `${label} ${name}`).join(', ');
  throw new TomokitError(
    'bad-input',
    `label ${stray} is not declared (${declared}): name every label value, or renumber the map`,
  );
}

/** Checks a case's labels against the names of their values. */
export function surveyLabels(
  { scan, labels, ignore, unlabelled: silent = [] }: LabelledScan,
  names: readonly string[],
): Pick<PreparedCase, 'ignore' | 'outlined' | 'unlabelled'> {
  checkVolume(labels, 'labels');
  assertSameGrid(scan, labels);
  if (ignore !== undefined && ignore in names) {
    throw new TomokitError('bad-argument', `${ignore} cannot be both ignored and ${names[ignore]}`);
  }
  const unknown = silent.find((name) => names.indexOf(name) < 1);
  if (unknown !== undefined) {
    throw new TomokitError(
      'bad-argument',
      `"${unknown}" is said to be unlabelled, but is none of the organs`,
    );
  }
  const outlined = listOutlined(labels, names, ignore);
  const unlabelled = silent.map((name) => names.indexOf(name));
  const both = unlabelled.find((label) => outlined.includes(label));
  if (both !== undefined) {
    throw new TomokitError('bad-input', `the map outlines ${names[both]}, which is said to be unlabelled`);
  }
  return { ignore, outlined, unlabelled };
}

function organSpanMm({ grid, surface }: CompactLabels): number | null {
  const heights = pointPositions({ grid, voxels: surface }).filter((_, i) => i % 3 === 2);
  const [low, high] = valueRange(heights);
  return high >= low ? Math.round(high - low) : null;
}

export async function prepareCase(
  labelled: TaughtScan,
  preset: OrganPreset,
  random: Random,
  options: TaskOptions & { readonly cache: ArrayCache },
): Promise<PreparedCase> {
  const survey = surveyLabels(labelled, preset.labels);
  const given = toClosestRas(labelled.scan);
  assertExtent(given);
  assertValues(given, preset.preprocessing);
  const scan = normaliseScan(given, preset.preprocessing);
  const upright = uprightGrid(scan);
  checkVoxelCount(upright, 'crop the oblique scan');
  const map = upright === scan ? toClosestRas(labelled.labels) : resampleLabels(labelled.labels, upright);
  const grid = { size: upright.size, affine: upright.affine };
  const outline = { ...compactLabels(map, preset.labels.length), grid };
  const prepared = {
    ...survey,
    inherited: labelled.inherited,
    summary: describeCase(given, organSpanMm(outline), preset.preprocessing),
  };
  if (isImplicit(preset)) {
    const sampler = await prepareWarpedPatches({ scan, map, outline }, preset, options);
    return { ...prepared, ...sampler, ignore: preset.labels.length };
  }
  const draw = isBaseline(preset)
    ? await preparePatches({ scan, map, outline }, preset, options)
    : await preparePoints({ scan, outline }, preset, random, options);
  return { ...prepared, draw };
}

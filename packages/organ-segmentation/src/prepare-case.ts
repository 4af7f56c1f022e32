import { type GridPoints, pointPositions } from '@tomokit/pointcloud-features';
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
import { type CompactLabels, compactLabels } from './compact-labels.js';
import { contourScan, describeContours } from './contoured-scan.js';
import type { CodedDescriptors } from './descriptor-coding.js';
import { drawSubset } from './draw.js';
import { type Frame, inFrame } from './frame.js';
import type { OrganPreset, TrainedOn } from './settings.js';
import { describeCase } from './trained-on.js';

export interface LabelledScan {
  readonly scan: Volume;
  /** On the scan's grid. */
  readonly labels: LabelMap;
  /** A value of the map, past those of the organs, whose voxels teach nothing. */
  readonly ignore?: number;
  /** The organs that nobody outlined in this case. They are not taught as background. */
  readonly unlabelled?: readonly string[];
}

/** The large arrays that training keeps of a scan. Both grids are placed in the frame. */
export interface CaseArrays {
  readonly frame: Frame;
  readonly pool: GridPoints;
  readonly descriptors: CodedDescriptors;
  readonly labels: CompactLabels;
}

export interface PreparedCase {
  readonly read: () => CaseArrays;
  readonly ignore?: number;
  /** By label value: the organs that the map holds, and those that it says nothing of. */
  readonly outlined: readonly number[];
  readonly unlabelled: readonly number[];
  readonly summary: TrainedOn;
}

function checkCase({ scan, labels, ignore, unlabelled = [] }: LabelledScan, preset: OrganPreset): void {
  assertSameGrid(scan, labels);
  if (ignore !== undefined && ignore in preset.labels) {
    throw new TomokitError('bad-argument', `${ignore} cannot be both ignored and ${preset.labels[ignore]}`);
  }
  const unknown = unlabelled.find((name) => preset.labels.indexOf(name) < 1);
  if (unknown !== undefined) {
    throw new TomokitError(
      'bad-argument',
      `"${unknown}" is said to be unlabelled, but is none of the organs`,
    );
  }
}

function listOutlined({ runLabels }: CompactLabels, names: readonly string[], ignore?: number): number[] {
  const values = [...new Set(runLabels)].filter((label) => label !== 0 && label !== ignore);
  const stray = values.find((label) => !(label in names));
  if (stray === undefined) return values;
  const declared = names.map((name, label) => `${label} ${name}`).join(', ');
  throw new TomokitError(
    'bad-input',
    `label ${stray} is not declared (${declared}): name every label value, or renumber the map`,
  );
}

function organSpanMm({ grid, surface }: CompactLabels, { unitMm }: Frame): number | null {
  const heights = pointPositions({ grid, voxels: surface }).filter((_, i) => i % 3 === 2);
  const [low, high] = valueRange(heights);
  return high >= low ? Math.round((high - low) * unitMm) : null;
}

/** The function that it gives must hold on to no array, so nothing in here may close over one. */
function putAway(cache: ArrayCache, { frame, pool, descriptors, labels }: CaseArrays): () => CaseArrays {
  const [poolGrid, labelGrid, { steps }] = [pool.grid, labels.grid, descriptors];
  const [voxels, codes] = [cache.put(pool.voxels), cache.put(descriptors.codes)];
  const [runStarts, runLabels] = [cache.put(labels.runStarts), cache.put(labels.runLabels)];
  const surface = cache.put(labels.surface);
  return () => ({
    frame,
    pool: { grid: poolGrid, voxels: voxels.read() },
    descriptors: { codes: codes.read(), steps },
    labels: {
      grid: labelGrid,
      runStarts: runStarts.read(),
      runLabels: runLabels.read(),
      surface: surface.read(),
    },
  });
}

export async function prepareCase(
  labelled: LabelledScan,
  preset: OrganPreset,
  random: Random,
  { cache, ...task }: TaskOptions & { readonly cache: ArrayCache },
): Promise<PreparedCase> {
  checkCase(labelled, preset);
  const scan = toClosestRas(labelled.scan);
  const contoured = await contourScan(scan, preset.preprocessing, task);
  const { upright, frame, contours } = contoured;
  if (contours.voxels.length === 0) {
    throw new TomokitError(
      'bad-input',
      'the scan has no contours: check its intensities against the thresholds',
    );
  }
  const map = upright === scan ? toClosestRas(labelled.labels) : resampleLabels(labelled.labels, upright);
  const labels = { ...compactLabels(map, preset.labels.length), grid: inFrame(upright, frame) };
  const outlined = listOutlined(labels, preset.labels, labelled.ignore);
  const unlabelled = (labelled.unlabelled ?? []).map((name) => preset.labels.indexOf(name));
  const both = unlabelled.find((label) => outlined.includes(label));
  if (both !== undefined) {
    throw new TomokitError(
      'bad-input',
      `the map outlines ${preset.labels[both]}, which is said to be unlabelled`,
    );
  }
  const voxels = drawSubset(random, contours.voxels, preset.training.pointPool);
  const descriptors = await describeContours(contoured, voxels, preset.preprocessing, task);
  return {
    read: putAway(cache, {
      frame,
      pool: { grid: inFrame(contours.grid, frame), voxels },
      descriptors,
      labels,
    }),
    ignore: labelled.ignore,
    outlined,
    unlabelled,
    summary: describeCase(scan, organSpanMm(labels, frame)),
  };
}

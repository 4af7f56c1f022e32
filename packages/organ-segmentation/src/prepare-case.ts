import type { GridPoints } from '@tomokit/pointcloud-features';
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
import { checkHounsfield } from './scan-checks.js';
import type { OrganPreset } from './settings.js';

export interface LabelledScan {
  readonly scan: Volume;
  /** On the scan's grid. */
  readonly labels: LabelMap;
}

/** All that training keeps of a scan. Both grids are placed in the frame. */
export interface PreparedCase {
  readonly frame: Frame;
  readonly pool: GridPoints;
  readonly descriptors: CodedDescriptors;
  readonly labels: CompactLabels;
}

function checkCase({ scan, labels }: LabelledScan, { labels: names, preprocessing }: OrganPreset): void {
  assertSameGrid(scan, labels);
  const stray = valueRange(labels.data).find((label) => label < 0 || label >= names.length);
  if (stray !== undefined) {
    const declared = names.map((name, label) => `${label} ${name}`).join(', ');
    throw new TomokitError(
      'bad-input',
      `label ${stray} is not declared (${declared}): name every label value, or renumber the map`,
    );
  }
  const unfit =
    preprocessing.hounsfield && checkHounsfield(scan).find(({ code }) => code === 'not-hounsfield');
  if (unfit) throw new TomokitError('bad-input', unfit.message);
}

export async function prepareCase(
  labelled: LabelledScan,
  preset: OrganPreset,
  random: Random,
  task: TaskOptions,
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
  const voxels = drawSubset(random, contours.voxels, preset.training.pointPool);
  const labels = upright === scan ? toClosestRas(labelled.labels) : resampleLabels(labelled.labels, upright);
  return {
    frame,
    pool: { grid: inFrame(contours.grid, frame), voxels },
    descriptors: await describeContours(contoured, voxels, preset.preprocessing, task),
    labels: { ...compactLabels(labels, preset.labels.length), grid: inFrame(upright, frame) },
  };
}

import type { ModelFile } from '@tomokit/model-file';
import { Sconet, gridSpan } from '@tomokit/sconet';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  createRandom,
  cropVolume,
  labelMapOn,
  multiplyAffines,
  perAxis,
  reorientLike,
  reportProgress,
  scalingAffine,
  spacingMm,
  toClosestRas,
  voxelCount,
} from '@tomokit/volume';
import { labelCoarseToFine } from './coarse-to-fine.js';
import { type ContouredScan, contourScan } from './contoured-scan.js';
import { checkResult, checkWidth, noteLength } from './findings.js';
import { coveringWindows, inFrame, slidingFor } from './frame.js';
import { type LogitSource, labelDensely } from './labelling.js';
import { fitsOneWindow, locateOrgans, slicesWithin } from './locate.js';
import { blendedLogits, disposeWindows, encodeWindows } from './logit-field.js';
import { type ModelSettings, readModelSettings } from './model.js';
import { type OrganVolume, measureOrgans } from './organ-volumes.js';
import type { OrganPreprocessing } from './settings.js';
import { checkScan } from './trained-on.js';
import { checkVoxelCount } from './upright.js';

export interface SegmentOptions extends TaskOptions {
  /** Labels cubic voxels of this side, over the scan's field of view. Default: the scan's own voxels. */
  readonly spacingMm?: number;
  /** Queries the network at every voxel instead of coarse to fine. Much slower, and all but the same. */
  readonly dense?: boolean;
  /** For the draw of contour points. Default 0. */
  readonly seed?: number;
}

export interface Segmentation {
  /** In the scan's axis order. */
  readonly labels: LabelMap<Uint8Array>;
  readonly volumes: OrganVolume[];
  readonly findings: Finding[];
}

export interface Segmenter {
  segment(scan: Volume, options?: SegmentOptions): Promise<Segmentation>;
  /** Frees the network's weights. */
  dispose(): void;
}

/** The grid itself, or one of exactly `sideMm` with the same centre and axes. */
function outputGrid(grid: Grid, sideMm: number | undefined): Grid {
  if (sideMm === undefined) return grid;
  if (!(sideMm > 0 && Number.isFinite(sideMm))) {
    throw new TomokitError('bad-argument', `a spacing is a positive number of millimetres, not ${sideMm}`);
  }
  const scale = perAxis((axis) => sideMm / spacingMm(grid.affine)[axis]);
  const size = perAxis((axis) => Math.max(1, Math.round(grid.size[axis] / scale[axis])));
  checkVoxelCount({ size }, 'choose a larger spacing');
  const shift = perAxis((axis) => (grid.size[axis] - 1 - (size[axis] - 1) * scale[axis]) / 2);
  return { size, affine: multiplyAffines(grid.affine, scalingAffine(scale, shift)) };
}

async function labelGrid(
  network: Sconet,
  contoured: ContouredScan,
  preprocessing: OrganPreprocessing,
  target: Grid,
  { dense = false, seed = 0, signal, onProgress }: SegmentOptions,
): Promise<Uint8Array> {
  const task = { signal, onProgress };
  const grid = inFrame(target, contoured.frame);
  const encoded = await encodeWindows(network, contoured, preprocessing, createRandom(seed), task);
  const source: LogitSource = (voxels) =>
    blendedLogits(network, encoded, { grid, voxels }, preprocessing.window?.side);
  let data: Uint8Array;
  try {
    if (encoded.length === 0) data = new Uint8Array(voxelCount(grid));
    else if (dense) data = await labelDensely(voxelCount(grid), source, task);
    else data = await labelCoarseToFine(grid, gridSpan / network.config.gridSize, source, task);
  } finally {
    disposeWindows(encoded);
  }
  await reportProgress(task, { stage: 'labelling', done: 100, total: 100 });
  return data;
}

async function segment(
  network: Sconet,
  { preprocessing: stored, labels: names }: ModelSettings,
  scan: Volume,
  options: SegmentOptions,
): Promise<Segmentation> {
  const { spacingMm: sideMm, seed = 0, signal, onProgress } = options;
  const task = { signal, onProgress };
  const target = outputGrid(scan, sideMm);
  const ras = toClosestRas(scan);
  const rasTarget = outputGrid(ras, sideMm);
  const whole = await contourScan(ras, stored, task);
  const window = slidingFor(whole.frame, stored);
  const preprocessing = { ...stored, window };

  const isLong = coveringWindows(whole.frame, window).some(({ centre }) => centre[2] !== 0);
  const located =
    window && isLong && fitsOneWindow(stored, whole.frame)
      ? await locateOrgans(network, whole, stored, { side: window.side, random: createRandom(seed, 1), task })
      : undefined;
  const slab = located && slicesWithin(rasTarget, located.frame);
  const grid = slab?.grid ?? rasTarget;
  const found = labelMapOn(grid, await labelGrid(network, located ?? whole, preprocessing, grid, options));

  const volumes = measureOrgans(found, names, ras);
  const padded = slab
    ? cropVolume(found, { start: [0, 0, -slab.first], size: rasTarget.size, fill: 0 })
    : found;
  const findings = [
    ...checkScan(ras, stored),
    ...(isLong ? [noteLength(whole, slab?.grid)] : []),
    ...checkWidth(located ?? whole, window),
    ...checkResult(whole, volumes),
  ];
  return { labels: reorientLike(padded, target), volumes, findings };
}

/** Loads a model onto the active backend, to segment any number of scans. */
export function createSegmenter(model: ModelFile): Segmenter {
  const settings = readModelSettings(model);
  const network = new Sconet(settings.config, model.weights);
  return {
    segment: (scan, options = {}) => segment(network, settings, scan, options),
    dispose: () => network.dispose(),
  };
}

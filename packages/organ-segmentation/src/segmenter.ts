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
import { contourScan } from './contoured-scan.js';
import { checkCoverage, checkResult } from './findings.js';
import { inFrame } from './frame.js';
import { type LogitSource, labelDensely } from './labelling.js';
import { blendedLogits, disposeWindows, encodeWindows } from './logit-field.js';
import { type ModelSettings, readModelSettings } from './model.js';
import { type OrganVolume, measureOrgans } from './organ-volumes.js';
import { checkHounsfield } from './scan-checks.js';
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

async function segment(
  network: Sconet,
  { preprocessing, labels: names }: ModelSettings,
  scan: Volume,
  { spacingMm: sideMm, dense = false, seed = 0, signal, onProgress }: SegmentOptions,
): Promise<Segmentation> {
  const task = { signal, onProgress };
  const target = outputGrid(scan, sideMm);
  const ras = toClosestRas(scan);
  const contoured = await contourScan(ras, preprocessing, task);
  const rasTarget = outputGrid(ras, sideMm);
  const grid = inFrame(rasTarget, contoured.frame);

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

  const labels = reorientLike(labelMapOn(rasTarget, data), target);
  const volumes = measureOrgans(labels, names);
  const findings = [
    ...(preprocessing.hounsfield ? checkHounsfield(scan) : []),
    ...checkCoverage(contoured, preprocessing.window),
    ...checkResult(contoured, volumes),
  ];
  return { labels, volumes, findings };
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

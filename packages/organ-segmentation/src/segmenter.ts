/// <reference lib="esnext.disposable" preserve="true" />
import type { ModelFile } from '@tomokit/model-file';
import { checkNotDisposed, loadMembers } from '@tomokit/model-file/internal';
import { Baseline, ImplicitUNet, type Network, Sconet } from '@tomokit/sconet';
import { checkIsScan, checkSeed, untrainedFinding } from '@tomokit/training/internal';
import {
  type AllowOptions,
  type Finding,
  type Grid,
  type LabelMap,
  TomokitError,
  type Volume,
  assertFitForModel,
  cropVolume,
  multiplyAffines,
  perAxis,
  reorientLike,
  reportProgress,
  scalingAffine,
  spacingMm,
  toClosestRas,
} from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { checkScan } from './compare-scan.js';
import { checkResult } from './findings.js';
import { labelWithImplicitUNet } from './implicit/label.js';
import { labelWithBaseline } from './baselines/label.js';
import { labelWithSconet } from './sconet/label.js';
import type { LabelOptions, Labelled } from './labelling.js';
import { type MemoryOptions, checkMemoryToSegment } from './memory.js';
import { type ModelSettings, readModelSettings } from './model.js';
import { normaliseScan } from './normalise.js';
import { type OrganVolume, measureOrgans } from './organ-volumes.js';
import { assertExtent, assertValues } from './scan-checks.js';
import { checkVoxelCount } from './upright.js';

/** The options of `segment`. */
export interface SegmentOptions extends LabelOptions, MemoryOptions, AllowOptions {
  /** Labels cubic voxels of this side, over the scan's field of view. Default: the scan's own voxels. */
  readonly spacingMm?: number;
}

/** What `segment` found in a scan. */
export interface SegmentResult {
  /** In the scan's axis order. */
  readonly labels: LabelMap<Uint8Array>;
  readonly volumes: OrganVolume[];
  readonly findings: Finding[];
}

/** A model on the active backend. */
export interface Segmenter extends Disposable {
  /** Labels the organs in a CT, in any axis order. Refuses a scan that is unlike the model's. */
  segment(scan: Volume, options?: SegmentOptions): Promise<SegmentResult>;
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

interface Labeller {
  readonly networks: readonly Network[];
  /** Both grids are in their closest RAS order. */
  readonly label: (input: { scan: Volume; target: Grid }, options: LabelOptions) => Promise<Labelled>;
}

function loadLabeller(model: ModelFile, settings: ModelSettings): Labeller {
  if (settings.family === 'implicit') {
    const networks = loadMembers(model, (weights) => new ImplicitUNet(settings.config, weights));
    return { networks, label: (...job) => labelWithImplicitUNet(networks, settings, ...job) };
  }
  if (settings.family === 'baseline') {
    const networks = loadMembers(model, (weights) => new Baseline(settings.config, weights));
    return { networks, label: (...job) => labelWithBaseline(networks, settings.preprocessing, ...job) };
  }
  const networks = loadMembers(model, (weights) => new Sconet(settings.config, weights));
  return { networks, label: (...job) => labelWithSconet(networks, settings.preprocessing, ...job) };
}

/** Loads a model onto the active backend, to segment any number of scans. An ensemble's logits are averaged. */
export function createSegmenter(model: ModelFile): Segmenter {
  const settings = readModelSettings(model);
  const { networks, label } = loadLabeller(model, settings);
  const variables = Object.values(networks[0].variables);
  const { origin }: { origin?: unknown } = model.metadata.card;
  const ofModel = origin === 'untrained' ? [untrainedFinding] : [];
  // An untrained model is for trying the software, on any scan.
  const assertFit = origin === 'untrained' ? () => {} : assertFitForModel;

  async function segment(given: Volume, options: SegmentOptions = {}): Promise<SegmentResult> {
    checkOptions(options, '{ spacingMm: 2 }');
    options.signal?.throwIfAborted();
    checkNotDisposed(variables, 'the segmenter');
    checkIsScan(given);
    checkSeed(options.seed);
    const output = outputGrid(given, options.spacingMm);
    assertExtent(given);
    checkMemoryToSegment({ scan: given, output }, { settings, members: networks.length }, options);
    const upright = toClosestRas(given);
    assertValues(upright, settings.preprocessing);
    const ofScan = checkScan(upright, settings.preprocessing);
    assertFit(ofScan, options);
    const scan = normaliseScan(upright, settings.preprocessing);
    const target = outputGrid(scan, options.spacingMm);
    const { found, firstSlice, findings, whyEmpty } = await label({ scan, target }, options);
    assertFit(findings, options);
    await reportProgress(options, { stage: 'labelling', done: 100, total: 100 });
    const volumes = measureOrgans(found, settings.labels, scan);
    const padded =
      firstSlice === undefined
        ? found
        : cropVolume(found, { start: [0, 0, -firstSlice], size: target.size, fill: 0 });
    return {
      labels: reorientLike(padded, output),
      volumes,
      findings: [...ofScan, ...findings, ...checkResult(volumes, whyEmpty), ...ofModel],
    };
  }

  const dispose = () => networks.forEach((network) => network.dispose());
  return { segment, dispose, [Symbol.dispose]: dispose };
}

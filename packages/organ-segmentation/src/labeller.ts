import type { ModelFile } from '@tomokit/model-file';
import { checkNotDisposed, loadMembers } from '@tomokit/model-file/internal';
import type { Labeller, LabellerOptions, Labels } from '@tomokit/segmentation';
import { outputGrid } from '@tomokit/segmentation/internal';
import { type Channels, checkChannels } from '@tomokit/training';
import { checkSeed, hostShare, refuseBeyond, untrainedFinding } from '@tomokit/training/internal';
import {
  type Grid,
  type Volume,
  assertFitForModel,
  cropVolume,
  isSameGrid,
  reorientLike,
  reportProgress,
  toClosestRas,
  voxelCount,
} from '@tomokit/volume';
import { checkOptions, closestRasGrid } from '@tomokit/volume/internal';
import { checkScan } from './compare-scan.js';
import { checkResult } from './findings.js';
import type { LabelOptions } from './labelling.js';
import { readSettings } from './model.js';
import { isNormalised, normaliseScan } from './normalise.js';
import { type OrganVolume, measureOrgans } from './organ-volumes.js';
import type { OrganParts } from './parts.js';
import { assertExtent, assertValues, channelNames } from './scan-checks.js';

/** The options of `segment`. */
export interface SegmentOptions extends LabelOptions, LabellerOptions {}

/** What `segment` found in a scan. */
export interface SegmentResult extends Labels {
  readonly volumes: OrganVolume[];
}

/** Loads a model for segmenting. An ensemble's logits are averaged. */
export function openLabeller(parts: OrganParts, model: ModelFile): Labeller {
  const settings = readSettings(parts, model);
  const { preprocessing } = settings;
  const networks = loadMembers(model, (weights) => parts.createNetwork(settings.config, weights));
  const variables = Object.values(networks[0].variables);
  const { origin }: { origin?: unknown } = model.metadata.card;
  const ofModel = origin === 'untrained' ? [untrainedFinding] : [];
  // An untrained model is for trying the software, on any scan.
  const assertFit = origin === 'untrained' ? () => {} : assertFitForModel;

  function checkMemory(scan: Volume, output: Grid, options: SegmentOptions): void {
    const ras = closestRasGrid(scan);
    const copies = isSameGrid(ras, scan) ? 1 : 2;
    const [input, tensors] = parts.bytesToLabel(settings, networks.length, ras);
    const normalised = isNormalised(preprocessing) ? 4 * voxelCount(scan) : 0;
    const arrays = normalised + copies * scan.data.byteLength + (copies + 1) * voxelCount(output) + input;
    const [work, advice] = [
      `segmenting ${output.size.join('×')} voxels`,
      'crop the scan or choose a larger spacing',
    ];
    refuseBeyond(arrays + hostShare() * tensors, work, advice, options);
  }

  async function label(channels: Channels, options: SegmentOptions = {}): Promise<SegmentResult> {
    checkOptions(options, '{ spacingMm: 2 }');
    options.signal?.throwIfAborted();
    checkNotDisposed(variables, 'the segmenter');
    const [given] = checkChannels(channels, channelNames(preprocessing));
    checkSeed(options.seed);
    const output = outputGrid(given, options.spacingMm);
    assertExtent(given);
    checkMemory(given, output, options);
    const upright = toClosestRas(given);
    assertValues(upright, preprocessing);
    const ofScan = checkScan(upright, preprocessing);
    assertFit(ofScan, options);
    const scan = normaliseScan(upright, preprocessing);
    const target = outputGrid(scan, options.spacingMm);
    const { found, firstSlice, findings, whyEmpty } = await parts.label(
      networks,
      settings,
      { scan, target },
      options,
    );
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
  return { label, dispose, [Symbol.dispose]: dispose };
}

import type * as tf from '@tensorflow/tfjs-core';
import type { ModelFile } from '@tomokit/model-file';
import { loadMembers } from '@tomokit/model-file/internal';
import { Network, networkCost } from '@tomokit/networks';
import { predictLabels } from '@tomokit/patch-sampler';
import { type Channels, checkChannels } from '@tomokit/training';
import { hostShare, meanOf, refuseBeyond, untrainedFinding } from '@tomokit/training/internal';
import { type Finding, type Grid, resampleLabels, spacingMm, voxelCount, withSpacing } from '@tomokit/volume';
import { checkOptions, formatQuantity, warning } from '@tomokit/volume/internal';
import { type Labeller, type LabellerOptions, type Labels, outputGrid } from '../labeller.js';
import { type Settings, channelNames, settingsOf } from './model.js';
import { cropperFor, gridWithAxes, prepareChannels } from './prepare.js';
import { labelScores, regionsOf } from './regions.js';

/** A scan gets a warning if its spacing is more than this many times the model's. */
const tolerance = 2.5;

function compareSpacing(grid: Grid, wantedMm: readonly number[]): Finding[] {
  const givenMm = spacingMm(grid.affine);
  if (givenMm.every((mm, axis) => mm <= tolerance * wantedMm[axis])) return [];
  const [given, wanted] = [givenMm, wantedMm].map((sides) =>
    sides.map((mm) => formatQuantity(mm, 2)).join('×'),
  );
  const message = `the scan's voxels measure ${given} mm, and the model's ${wanted} mm: small structures may be off`;
  return [warning('other-spacing', message)];
}

/** The resampled channels, and on the backend the networks and a patch's depth of blended logits. */
function bytesToLabel({ description, labels, preprocessing }: Settings, members: number, grid: Grid): number {
  const { channels, patchVoxels } = preprocessing;
  const [nx, ny, nz] = withSpacing(grid, preprocessing.spacingMm).size;
  const cost = networkCost(
    description,
    { image: [1, ...patchVoxels.toReversed(), channels.length] },
    { members },
  );
  const logits = 4 * labels.length * (2 * nx * ny * Math.min(nz, patchVoxels[2]));
  const tensors = cost.predictBytes + logits;
  return 4 * (channels.length + 1) * nx * ny * nz + hostShare() * tensors;
}

/** An ensemble's logits are averaged. */
export function openLabeller(model: ModelFile): Labeller {
  const settings = settingsOf(model);
  const { description, preprocessing } = settings;
  const { axes, patchVoxels: tileVoxels, blend = 'gaussian', overlap, mirrorAxes } = preprocessing;
  const networks = loadMembers(model, (weights) => new Network(description, weights));
  const { origin }: { origin?: unknown } = model.metadata.card;

  const predict = (tiles: tf.Tensor5D) => meanOf(networks.map((network) => network.predict(tiles)));

  const regions = regionsOf(settings);
  const finish = regions && ((logits: tf.Tensor) => labelScores(logits, regions));

  async function label(scan: Channels, options: LabellerOptions = {}): Promise<Labels> {
    checkOptions(options, '{ spacingMm: 2 }');
    const { signal, onProgress } = options;
    const channels = checkChannels(scan, channelNames(preprocessing));
    const [grid, turned] = [outputGrid(channels[0], options.spacingMm), gridWithAxes(channels[0], axes)];
    const held = channels.reduce((sum, { data }) => sum + data.byteLength, channels[0].data.byteLength);
    refuseBeyond(
      held + 2 * voxelCount(grid) + bytesToLabel(settings, networks.length, turned),
      `segmenting ${grid.size.join('×')} voxels`,
      'crop the scan, and check that its spacing is in mm',
      options,
    );
    const cropped = channels.map(cropperFor(channels, preprocessing));
    const input = await prepareChannels(cropped, preprocessing, options);
    const tiling = { tileVoxels, blend, overlap, mirrorAxes, finish, signal, onProgress };
    const within = outputGrid(cropped[0], options.spacingMm);
    const found = await predictLabels(input, predict, { ...tiling, grid: within });
    return {
      labels: cropped[0] === channels[0] ? found : resampleLabels(found, grid),
      ...(regions && { structures: regions.map((labels, k) => ({ name: settings.labels[k + 1], labels })) }),
      findings: [
        ...compareSpacing(turned, preprocessing.spacingMm),
        ...(origin === 'untrained' ? [untrainedFinding] : []),
      ],
    };
  }

  const dispose = () => networks.forEach((network) => network.dispose());
  return { label, dispose, [Symbol.dispose]: dispose };
}

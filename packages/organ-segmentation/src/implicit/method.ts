import * as tf from '@tensorflow/tfjs-core';
import {
  ImplicitUNet,
  cellChannels,
  checkPatchSize,
  describeImplicitUNet,
  initImplicitUNetWeights,
  networkCost,
  parseImplicitUNetConfig,
} from '@tomokit/networks';
import { voxelCount, withSpacing } from '@tomokit/volume';
import { organMethod } from '../organ-method.js';
import { uprightGrid } from '../upright.js';
import { absentOrganLoss } from './absent-loss.js';
import { meanConfidence, patchesToMeasure, withUsualConfidence } from './confidence.js';
import { cellTensor, imageTensor } from './input.js';
import { labelWithImplicitUNet } from './label.js';
import { implicitGraph } from './onnx.js';
import { implicitPreset } from './preset.js';
import { prepareWarpedPatches } from './samples.js';
import { type ImplicitPreprocessing, implicitPresetSchema } from './settings.js';

/** The cost of resampling and labelling one voxel of a scan, as multiply-adds. */
const workPerVoxel = 1500;

const cellsOf = (patchVoxels: readonly number[]) => [
  1,
  ...patchVoxels.map((side) => side / 2).reverse(),
  cellChannels,
];

/** A U-Net on patches of the body, whose features are read at any position. */
export const implicitMethod = organMethod({
  name: 'implicit-unet',
  kinds: ['implicit-unet'],
  schema: implicitPresetSchema,
  presets: { default: implicitPreset },
  parseNetwork(architecture: object, { patchVoxels }: ImplicitPreprocessing) {
    const config = parseImplicitUNetConfig(architecture);
    checkPatchSize(config, patchVoxels);
    return config;
  },
  initWeights: initImplicitUNetWeights,
  head: 'decoder.output',
  createNetwork: (config, weights) => new ImplicitUNet(config, weights),
  graph: implicitGraph,
  prepare: async (source, preset, { cache, signal }) => ({
    ...(await prepareWarpedPatches(source, preset, { cache, signal })),
    ignore: preset.labels.length,
  }),
  costOfStep({ labels, architecture, preprocessing: { patchVoxels }, training: { queries } }) {
    const description = describeImplicitUNet({ ...architecture, classes: labels.length });
    const image = [1, ...patchVoxels.toReversed(), 1];
    const shapes = { cells: cellsOf(patchVoxels), image, queries: [queries, 3] };
    return { ...networkCost(description, shapes), rows: queries };
  },
  logitsOf: (network, { patches: [{ image }], queries }) =>
    network.decode(network.encode(cellTensor(image)), imageTensor(image), queries!),
  // The absent-organ loss is ramped up, since early in a run it would slow the learning of the organs.
  extraLoss({ training }, done) {
    const weight = done ** 2 * (training.absence?.lossWeight ?? 0);
    return weight ? (...given) => tf.mul(absentOrganLoss(...given), weight) : undefined;
  },
  calibrate: withUsualConfidence,
  joinCalibrations(members) {
    const confidences = members.map(({ confidence }) => confidence);
    return confidences.some(Boolean) ? { confidence: meanConfidence(confidences) } : {};
  },
  bytesToLabel({ config, preprocessing: { voxelMm, patchVoxels } }, members, scan) {
    const voxels = voxelCount(withSpacing(uprightGrid(scan), [voxelMm, voxelMm, voxelMm]));
    // The image and the features exist both as arrays and as tensors. The block-averaged scan has up to 8
    // times the image's voxels.
    const held = (4 + (members * config.width) / 2) * voxels;
    const cells = cellsOf(patchVoxels);
    const cost = networkCost(describeImplicitUNet(config), { cells }, { outputs: ['features'], members });
    return [9 * voxels + held, held + cost.predictBytes];
  },
  workToLabel({ preprocessing: { voxelMm, patchVoxels }, training }, scan, pass) {
    const { size } = withSpacing(scan, [voxelMm, voxelMm, voxelMm]);
    const patches = size.reduce(
      (count, length, axis) => count * Math.max(1, Math.ceil((2 * length) / patchVoxels[axis]) - 1),
      1,
    );
    return {
      scan: patches * pass + workPerVoxel * voxelCount(scan),
      // Drawing a patch takes as long as its pass.
      describe: training.absence && 2 * patchesToMeasure * pass,
    };
  },
  label: labelWithImplicitUNet,
});

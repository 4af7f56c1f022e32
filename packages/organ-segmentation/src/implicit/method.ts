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
import { meanConfidence, withUsualConfidence } from './confidence.js';
import { cellTensor, imageTensor } from './input.js';
import { labelWithImplicitUNet } from './label.js';
import { implicitGraph } from './onnx.js';
import { implicitPreset } from './preset.js';
import { prepareWarpedPatches } from './samples.js';
import { type ImplicitPreprocessing, implicitPresetSchema } from './settings.js';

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
  createNetwork: (config, weights) => new ImplicitUNet(config, weights),
  graph: implicitGraph,
  prepare: async (source, preset, { cache, signal }) => ({
    ...(await prepareWarpedPatches(source, preset, { cache, signal })),
    ignore: preset.labels.length,
  }),
  logitsOf: (network, { patches: [{ image }], queries }) =>
    network.decode(network.encode(cellTensor(image)), imageTensor(image), queries!),
  // Early in a run, it would slow the learning of the rest.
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
    // The image and each member's features exist as arrays and as tensors. Averaged blocks are up to 8 times the image.
    const held = (4 + (members * config.width) / 2) * voxels;
    const cells = [1, ...patchVoxels.map((side) => side / 2).reverse(), cellChannels];
    const cost = networkCost(describeImplicitUNet(config), { cells }, { outputs: ['features'], members });
    return [9 * voxels + held, held + cost.predictBytes];
  },
  label: labelWithImplicitUNet,
});

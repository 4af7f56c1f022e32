import { networkCost } from '@tomokit/networks';
import { surfSize } from '@tomokit/pointcloud-features';
import { Sconet, describeSconet, initSconetWeights, parseSconetConfig } from '@tomokit/sconet';
import { voxelCount } from '@tomokit/volume';
import { coveringWindows, frameOf, slidingFor } from '../frame.js';
import { organMethod } from '../organ-method.js';
import { uprightGrid } from '../upright.js';
import { labelWithSconet } from './label.js';
import { sconetGraph } from './onnx.js';
import { sconetPresets } from './presets.js';
import { preparePoints } from './samples.js';
import { sconetPresetSchema } from './settings.js';

/**
 * Costs in multiply-adds: of a point's descriptor, and of labelling a voxel, per squared network width, while
 * predictions are still noisy.
 */
const [workPerPoint, workPerVoxel] = [500_000, 80];

/** SCONet, on a scan's contour points. */
export const sconetMethod = organMethod({
  name: 'sconet',
  kinds: ['sconet'],
  schema: sconetPresetSchema,
  presets: sconetPresets,
  parseNetwork: (architecture) => parseSconetConfig({ descriptorSize: surfSize, ...architecture }),
  initWeights: initSconetWeights,
  head: 'decoder.output',
  createNetwork: (config, weights) => new Sconet(config, weights),
  graph: sconetGraph,
  prepare: async (source, preset, { random, ...options }) => ({
    draw: await preparePoints(source, preset, random, options),
  }),
  costOfStep({ labels, architecture, preprocessing: { points }, training: { queries } }) {
    const description = describeSconet({ ...architecture, descriptorSize: surfSize, classes: labels.length });
    const shapes = { positions: [points, 3], descriptors: [points, surfSize], queries: [queries, 3] };
    return { ...networkCost(description, shapes), rows: queries };
  },
  logitsOf: (network, sample) => network.decode(network.encode(sample), sample.queries),
  bytesToLabel({ config, preprocessing }, members, scan) {
    const upright = uprightGrid(scan);
    const frame = frameOf(upright, preprocessing);
    const windows = coveringWindows(frame, slidingFor(frame, preprocessing)).length;
    const [nx, ny] = upright.size.map((length) => Math.min(length, preprocessing.contours.maxSliceSize));
    const resampled = upright === scan ? 0 : 4 * voxelCount(upright);
    // The edge map, and the positions of the contour points, which are about a tenth of its voxels.
    const contours = 4 * nx * ny * upright.size[2];
    const cells = config.width * config.gridSize ** 3;
    const cloud = { positions: [preprocessing.points, 3], descriptors: [preprocessing.points, surfSize] };
    const cost = networkCost(describeSconet(config), cloud, { outputs: ['latent'], members });
    return [resampled + contours, cost.predictBytes + 4 * members * windows * cells];
  },
  workToLabel({ architecture: { width }, preprocessing }, scan, pass) {
    const frame = frameOf(scan, preprocessing);
    const windows = coveringWindows(frame, slidingFor(frame, preprocessing)).length;
    return {
      scan:
        windows * (pass + workPerPoint * preprocessing.points) + workPerVoxel * width ** 2 * voxelCount(scan),
    };
  },
  label: (networks, { preprocessing }, ...job) => labelWithSconet(networks, preprocessing, ...job),
});

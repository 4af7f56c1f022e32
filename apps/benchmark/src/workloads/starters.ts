// The networks of the two starter models, which are wider than their presets'.
import { loadModel } from '@tomokit/models/node';
import { organPresets } from '@tomokit/organ-segmentation';
import { cellChannels } from '@tomokit/networks';
import * as inputs from '../inputs.js';
import { type Workloads, python } from '../workload.js';
import { lossTolerance, tilePeers, tileSettings } from './networks.js';

const { preprocessing, training } = organPresets.default;
const [x, y, z] = preprocessing.patchVoxels;
const organSettings = {
  model: inputs.starter('organs-starter'),
  noise: inputs.noise({
    cells: [z / 2, y / 2, x / 2, cellChannels],
    image: [z, y, x, 1],
    queries: [training.queries, 3],
  }),
};
const brief = { target: 3, warmUps: 1, calls: 3 };

export const starterNetworks: Workloads = {
  'starter-tile': {
    ...brief,
    title: "One tile of `aneurysm-starter`'s U-Net",
    ours: 'tile',
    rivals: tilePeers,
    settings: {
      ...tileSettings('large'),
      network: (await loadModel('aneurysm-starter')).metadata.architecture,
      weights: inputs.starter('aneurysm-starter'),
    },
  },
  'starter-patch': {
    ...brief,
    title: "One patch of `organs-starter`'s U-Net",
    ours: 'implicitPatch',
    rivals: [python('PyTorch', 'implicit_unet.patch')],
    settings: organSettings,
  },
  'starter-step': {
    ...brief,
    title: "Training step of `organs-starter`'s network, on a fixed batch, with Adam",
    ours: 'implicitStep',
    rivals: [python('PyTorch', 'implicit_unet.step')],
    settings: { ...organSettings, rate: 1e-3, reach: (Math.min(x, y, z) - 1) / 2 },
    tolerance: lossTolerance,
  },
};

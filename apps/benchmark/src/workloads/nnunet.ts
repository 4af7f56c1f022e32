// `segment` with networks of the published shapes, against PyTorch's network alone on the same tiles.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type TotalSegmentatorName, totalSegmentatorTasks } from '@tomokit/nnunet/published';
import { spacingMm } from '@tomokit/volume';
import { readVolumeInfo } from '@tomokit/volume-io/node';
import * as inputs from '../inputs.js';
import { writeNnunetFolder } from '../nnunet-folder.js';
import { type Workload, type Workloads, node, python } from '../workload.js';

const sixStages = [32, 64, 128, 256, 320, 320];

/** A folder of weights, as `TOTALSEG_WEIGHTS_PATH` names one. */
function weightsOf(
  name: TotalSegmentatorName,
  shape: { features: number[]; patch: number[]; epochs: number },
): inputs.Input {
  const { parts, trainer, spacingMm } = totalSegmentatorTasks[name];
  return async ({ folder }) => {
    const root = join(folder, name);
    for (const [i, { folder, structures }] of parts.entries()) {
      const path = join(root, folder);
      if (!existsSync(path))
        await writeNnunetFolder(path, { ...shape, structures, trainer, spacingMm, folds: 1 }, i + 1);
    }
    return root;
  };
}

/** Its spacing makes one tile of the scan, which is resampled in and out. */
const fiveFolds: inputs.Input = async (sources) => {
  const root = join(sources.folder, 'five-folds');
  const patch = [64, 192, 192];
  const { size, affine } = await readVolumeInfo(await inputs.ctBlock(sources));
  const spacing = patch.map((side, axis) => (spacingMm(affine)[2 - axis] * size[2 - axis]) / side);
  const shape = {
    features: sixStages,
    patch,
    spacingMm: spacing,
    folds: 5,
    epochs: 1000,
    trainer: 'nnUNetTrainer',
  };
  if (!existsSync(root))
    await writeNnunetFolder(
      join(root, 'Dataset001'),
      { ...shape, structures: ['liver', 'kidneys', 'spleen', 'pancreas'] },
      1,
    );
  return root;
};

const fast = {
  model: 'totalsegmentator-fast',
  weights: weightsOf('totalsegmentator-fast', {
    features: sixStages.slice(0, 5),
    patch: [112, 112, 128],
    epochs: 4000,
  }),
};

const againstPytorch = (title: string, target: number, settings: object): Workload => ({
  title,
  ours: 'nnunetCommand',
  rivals: [python('PyTorch, the network alone', 'nnunet.tiles')],
  settings: { scan: inputs.ct, tileStep: 0.8, noise: inputs.noise({ x: [1, 64, 64, 64, 1] }), ...settings },
  target,
  tolerance: 1e-3,
  runs: 1,
});

export const nnunet: Workloads = {
  'nnunet-fast': {
    ...againstPytorch('`segment` with `totalsegmentator-fast`', 3, fast),
    limits: { peakMiB: 1536 },
    runs: 3,
  },
  'nnunet-parts': {
    ...againstPytorch('`segment` with `totalsegmentator`, five parts at 1.5 mm', 4, {
      model: 'totalsegmentator',
      weights: weightsOf('totalsegmentator', { features: sixStages, patch: [128, 128, 128], epochs: 1000 }),
    }),
    limits: { peakMiB: 2560 },
  },
  'nnunet-folds': againstPytorch(
    '`segment` with an nnU-Net of five folds and mirroring, on a block of one tile',
    4,
    {
      weights: fiveFolds,
      scan: inputs.ctBlock,
      tileStep: 0.5,
    },
  ),
  'nnunet-long': {
    title: '`totalsegmentator-fast` on a CT ten times as long',
    ours: 'nnunetCommand',
    rivals: [
      node('the short CT ten times', 'nnunetCommand', {
        settings: { scan: inputs.ct, repeats: 10 },
        tolerance: null,
      }),
    ],
    settings: { ...fast, scan: inputs.longCt },
    target: 1,
    runs: 1,
  },
};

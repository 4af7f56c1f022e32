// SCONet and its paper's baselines on the hippocampi, each at the paper's size and with the same processor time.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { writeManifest } from '@tomokit/datasets/node';
import { estimateTraining } from '@tomokit/runs/node';
import { clockUrl, describeEffort, measuredOnce, readEffort } from './equal-time.js';

/** The paper's constant rate of 0.0001 is meant for a hundred times as many steps. */
const training = { rate: 0.001, schedule: 'cosine', cohortExponent: 0 };
const queries = { queries: 16_384, surfaceShare: 0.5, surfaceSpreadsMm: [1, 4] };
const patches = (patchVoxels, marginVoxels, more) => ({
  preprocessing: { spacingMm: [1, 1, 1], patchVoxels, marginVoxels },
  training: { shiftMm: 2, ...more },
});

/** By the name of its variant: a network's preset, and its settings for scans of about 35×50×36 mm. */
const networks = {
  'sconet-a': {
    preset: 'paper',
    // The paper's Canny thresholds suit the stretched intensities, and give about 9,000 points.
    preprocessing: {
      ...{ unitMm: 56, points: 8192, surf: { spacingMm: 1, scaleMm: 1 } },
      descriptors: { kind: 'root', fullScale: 4000 },
    },
    training: { ...queries, distortion: 0.03, shift: 0.03 },
  },
  impulse: { preset: 'impulse', ...patches([32, 48, 32], [2, 2, 2], queries) },
  '2d-unet': { preset: 'unet-2d', ...patches([40, 56, 8], [2, 2, 0], { batchSize: 8 }) },
  '3d-unet': { preset: 'unet-3d', ...patches([32, 32, 32], [2, 2, 2], { batchSize: 1 }) },
  // Its sides are multiples of 32, and the norm of its last level needs more than one voxel.
  'swinunetr-v2': { preset: 'swin-unetr-v2', ...patches([32, 64, 32], [2, 2, 2]) },
};

/** The `--config` of `ablate organs`, with as many steps for each network as fit the time. */
async function sizedConfig(manifest, { minutes, steps }) {
  const variants = {};
  for (const [name, { preset, ...own }] of Object.entries(networks)) {
    const changes = {
      preprocessing: { hounsfield: false, ...own.preprocessing },
      training: { ...training, ...own.training },
    };
    const timed = () => estimateTraining('organs', manifest, { preset, changes, steps: 1e6 });
    const stepsForOneScan = steps ?? Math.round((60 * minutes) / (await timed()).secondsPerStep);
    variants[name] = { ...changes, training: { ...changes.training, stepsForOneScan } };
  }
  return { variants };
}

export async function checkNetworks(cases, out, { minutes = 4, steps }) {
  const [manifest, config, study] = ['all.csv', 'config.json', 'study'].map((name) => join(out, name));
  await writeManifest(manifest, cases);
  await measuredOnce(config, () => sizedConfig(manifest, { minutes, steps }));
  // The command gives each network a process, and so a peak of memory, of its own.
  const { status } = spawnSync(
    process.execPath,
    [
      join(import.meta.dirname, '../../apps/cli/bin/tomokit.js'),
      ...['ablate', 'organs', manifest, '--config', config, '--variants', Object.keys(networks).join()],
      ...['--out', study, '--backend', 'simd', '--threads', '1'],
    ],
    { stdio: 'inherit', env: { ...process.env, NODE_OPTIONS: `--import=${clockUrl}` } },
  );
  if (status !== 0) throw new Error('the ablation did not finish');
  console.log('All times are processor time.');
  for (const name of Object.keys(networks))
    console.log(`${name}: ${describeEffort(await readEffort(join(study, `${name}-seed0`, 'run')))}`);
}

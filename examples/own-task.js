// Trains a U-Net on your own channels and labels, scores it on the last case, and saves a model for `tomokit segment`.
import { readdirSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import { writeModel } from '@tomokit/model-file/node';
import { predictLabels, sampleBatch } from '@tomokit/patch-sampler';
import { segmentationModel } from '@tomokit/segmentation';
import { createAdamW, diceCrossEntropy, train, warmupCosineRate } from '@tomokit/training';
import { nnUnetAugmentation, normaliseVolume, resampleLabelMap, resampleVolume } from '@tomokit/transforms';
import { UNet3d, initUNetWeights } from '@tomokit/unet3d';
import { createRandom, toClosestRas } from '@tomokit/volume';
import { readLabelMap, readVolume, writeVolume } from '@tomokit/volume-io/node';

const [folder, out, backend = 'auto', steps = 300] = process.argv.slice(2);
const labels = ['background', 'organ', 'tumour'];
const channels = ['T1', 'PET'].map((name) => ({ name, normalisation: { method: 'z-score' } }));
const spacingMm = [1.5, 1.5, 3];
const patchVoxels = [24, 24, 12];
// nnU-Net's rotation within ±30°, scaling, mirroring and changes of intensity, and a spline.
const augmentation = { ...nnUnetAugmentation(patchVoxels), spline: { probability: 0.3, displacementMm: 2 } };
await useBackend(backend);

const subjects = [];
for (const file of readdirSync(`${folder}/labelsTr`).sort()) {
  const truth = await readLabelMap(`${folder}/labelsTr/${file}`);
  const subject = { truth, labels: resampleLabelMap(toClosestRas(truth), { spacingMm }), channels: [] };
  for (const [i, { normalisation }] of channels.entries()) {
    const scan = await readVolume(`${folder}/imagesTr/${file.replace('.nii', `_000${i}.nii`)}`);
    const resampled = await resampleVolume(toClosestRas(scan), { spacingMm });
    subject.channels.push(normaliseVolume(resampled, normalisation));
  }
  subjects.push(subject);
}
const heldOut = subjects.pop();

const config = { inputChannels: channels.length, classes: labels.length, baseWidth: 8, levels: 3 };
const network = new UNet3d(config, initUNetWeights(config, createRandom(0)), { momentum: 0.9 });
await train({
  variables: network.trainable,
  optimiser: createAdamW(network.trainable),
  steps: Number(steps),
  rate: warmupCosineRate({ rate: 0.01, steps: Number(steps) }),
  prepare: (step) => sampleBatch(subjects, createRandom(0, step), { patchVoxels, augmentation }),
  loss: ({ images: x, labels: y }) => diceCrossEntropy(network.forward(tf.tensor(x.data, x.shape)), y),
});

const tiling = { tileVoxels: patchVoxels, blend: 'gaussian', grid: heldOut.truth };
const found = await predictLabels(heldOut.channels, (tiles) => network.predict(tiles), tiling);
const confusion = countConfusion(heldOut.truth, found, { classes: labels.length });
labels.forEach((name, label) => console.log(`${name}: Dice ${dice(confusion, label).toFixed(3)}`));
await writeVolume(`${out}/labels.nii.gz`, found);
const model = await segmentationModel(network, { labels, channels, axes: 'RAS', spacingMm, patchVoxels });
await writeModel(`${out}/model.safetensors`, model);

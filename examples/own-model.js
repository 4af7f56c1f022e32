// tomokit's sampler and deformation feed a tfjs-layers model of your own, which then runs over a whole scan.
import * as tf from '@tensorflow/tfjs-core';
import { initializers, layers, sequential } from '@tensorflow/tfjs-layers';
import { drawSpheres } from '@tomokit/annotations';
import { useBackend } from '@tomokit/backends';
import { volumeToTensor } from '@tomokit/ops3d';
import { drawEpoch, predictTiled, readLabelledPatch, selectCentres } from '@tomokit/patch-sampler';
import { createHeadPhantom } from '@tomokit/phantoms';
import { stripSkull } from '@tomokit/skullstrip';
import { drawWarp } from '@tomokit/spline-deform';
import { createRandom, percentiles, volumeOn } from '@tomokit/volume';

await useBackend('simd');
const random = createRandom(1);
const [voxelMm, sideVoxels, batchSize, epochs] = [1, 16, 8, 4];

// Put your own scans here: readVolume from @tomokit/volume-io/node, and aneurysms as { centre, radiusMm }.
async function loadCase() {
  const { scan, aneurysms } = createHeadPhantom(random, {
    spacingMm: [voxelMm, voxelMm, voxelMm],
    diameterMm: [7, 9],
  });
  const { stripped } = await stripSkull(scan);
  const [bright] = percentiles(stripped.data, [99.9], { above: 0 });
  const scaled = Float32Array.from(stripped.data, (value) => value / bright);
  return { scan: volumeOn(scan, scaled), aneurysms };
}
const cases = [await loadCase(), await loadCase(), await loadCase()];

const centres = cases.map(({ scan, aneurysms }) => {
  const positive = aneurysms.map(({ centre }) => centre);
  const { vessel, parenchyma } = selectCentres(scan, random, { avoid: positive, parenchymaCount: 5 });
  return { positive, negative: [...vessel, ...parenchyma] };
});

/** Images and labels, each of [batch, z, y, x, 1]. */
function readBatch(draws) {
  return tf.tidy(() => {
    const patches = draws.map(({ caseIndex, centre }) => {
      const warp = drawWarp(random, { shiftMm: 4, displacementMm: 1 });
      return readLabelledPatch(cases[caseIndex], { centre, sideVoxels, voxelMm, warp });
    });
    return [
      tf.stack(patches.map(({ image }) => image)),
      tf.stack(patches.map(({ label }) => volumeToTensor(label))),
    ];
  });
}

let seed = 0;
function conv(options) {
  const kernelInitializer = initializers.heNormal({ seed: ++seed });
  return layers.conv3d({
    filters: 8,
    kernelSize: 3,
    padding: 'same',
    activation: 'relu',
    kernelInitializer,
    ...options,
  });
}
const model = sequential({
  layers: [
    conv({ inputShape: [sideVoxels, sideVoxels, sideVoxels, 1] }),
    conv(),
    conv(),
    conv({ filters: 1, kernelSize: 1, activation: 'sigmoid' }),
  ],
});
function diceLoss(truth, guess) {
  const overlap = tf.sum(tf.mul(truth, guess));
  return tf.sub(1, tf.div(tf.mul(2, overlap), tf.sum(tf.add(truth, guess))));
}
model.compile({ optimizer: tf.train.adam(0.003), loss: diceLoss });

for (let epoch = 1; epoch <= epochs; epoch++) {
  const draws = drawEpoch(centres, random);
  const losses = [];
  while (draws.length > 0) {
    const batch = readBatch(draws.splice(0, batchSize));
    losses.push(await model.trainOnBatch(...batch));
    tf.dispose(batch);
  }
  const loss = losses.reduce((a, b) => a + b) / losses.length;
  console.log(`epoch ${epoch}: loss ${loss.toFixed(3)}, ${tf.memory().numTensors} tensors`);
}

// Tiles are cut from the scan's own voxels, so it must have the spacing that the model was trained at.
const unseen = await loadCase();
const probability = await predictTiled(unseen.scan, (tiles) => model.predict(tiles), {
  tileVoxels: sideVoxels,
  marginVoxels: 3,
});
const truth = drawSpheres(unseen.aneurysms, unseen.scan);
function percentMarked(label) {
  const values = probability.data.filter((_, i) => truth.data[i] === label);
  return ((100 * values.filter((value) => value > 0.5).length) / values.length).toFixed(1);
}
console.log(`unseen head: marked ${percentMarked(1)}% of the aneurysm and ${percentMarked(0)}% of the rest`);

model.optimizer.dispose();
model.dispose();
console.log(`${tf.memory().numTensors} tensors left`);

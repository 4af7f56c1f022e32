// Against the plans, losses and gradients of nnU-Net's own code.
import { readFileSync, readdirSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { decodeSafetensors, readPytorchCheckpoint } from '@tomokit/model-file';
import { Network, describeNnUNet, weightsFromPytorch } from '@tomokit/networks';
import { valueAndGradients } from '@tomokit/ops3d';
import { dataPath, describeWithData } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { createSgd, polynomialRate, registerGradients } from '@tomokit/training';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { beforeAll, expect, it } from 'vitest';
import { fingerprintCohort } from '../src/planner/fingerprint.js';
import { nnUnetPlan } from '../src/planner/nnunet-plan.js';
import { lossOf } from '../src/sliding-window/loss.js';

const golden = (path) => dataPath('golden/nnunet', path);
const json = (path) => JSON.parse(readFileSync(golden(path), 'utf8'));
const near = (value, digits) => expect.closeTo(value, digits);

const networkOf = ({ arch_kwargs: own, network_class_name: name }) => ({
  kind: name.includes('Residual') ? 'residual-encoder-unet' : 'plain-conv-unet',
  features: own.features_per_stage,
  kernels: own.kernel_sizes,
  strides: own.strides,
  encoderDepths: own.n_conv_per_stage ?? own.n_blocks_per_stage,
  decoderDepths: own.n_conv_per_stage_decoder,
  deepSupervision: true,
});

function measure(folder, labels, channels) {
  const cases = readdirSync(golden(`${folder}/labelsTr`)).map((name) => ({
    name,
    load: async () => ({
      labels: await readLabelMap(golden(`${folder}/labelsTr/${name}`)),
      scan: await Promise.all(
        channels.map((_, i) => readVolume(golden(`${folder}/imagesTr/${name.replace('.', `_000${i}.`)}`))),
      ),
    }),
  }));
  return fingerprintCohort(cases, { labels, channels });
}

describeWithData('nnU-Net', () => {
  beforeAll(() => useTestBackend().then(registerGradients));

  it.each(['901_Abdomen', '902_Lesion', '903_Slabs', '911_LargeCT', '912_ThickMR', '913_Angio'])(
    'plans %s',
    async (name) => {
      const folder = `planner/Dataset${name}`;
      const [dataset, theirs, plans] = ['dataset', 'dataset_fingerprint', 'nnUNetPlans'].map((file) =>
        json(`${folder}/${file}.json`),
      );
      const [labels, channels] = [Object.keys(dataset.labels), Object.values(dataset.channel_names)];
      const stated = {
        sizes: theirs.shapes_after_crop.map((size) => size.toReversed()),
        spacingsMm: theirs.spacings.map((spacing) => spacing.toReversed()),
        croppedShare: theirs.median_relative_size_after_cropping,
        channels: channels.map((name, i) => {
          const { mean, std, percentile_00_5, percentile_99_5 } =
            theirs.foreground_intensity_properties_per_channel[i];
          return {
            name,
            isCt: name === 'CT',
            mean,
            deviation: std,
            range: [percentile_00_5, percentile_99_5],
          };
        }),
      };
      // The larger three have no images.
      const fingerprint = name < '91' ? await measure(folder, labels, channels) : { ...stated, axes: 'RAS' };
      expect(fingerprint.sizes).toEqual(stated.sizes);
      for (const [i, { mean, deviation, range }] of stated.channels.entries()) {
        const own = fingerprint.channels[i];
        const gaps = [
          own.mean - mean,
          own.deviation - deviation,
          own.range[0] - range[0],
          own.range[1] - range[1],
        ];
        expect(Math.max(...gaps.map(Math.abs))).toBeLessThanOrEqual(0.05 * deviation);
      }

      const { architecture, preprocessing, training } = nnUnetPlan(fingerprint, { labels });
      const plan = plans.configurations['3d_fullres'];
      expect(architecture).toEqual(networkOf(plan.architecture));
      expect(preprocessing).toMatchObject({
        axes: plans.transpose_forward
          .map((axis) => fingerprint.axes[2 - axis])
          .reverse()
          .join(''),
        spacingMm: plan.spacing.toReversed().map((mm) => near(mm, 5)),
        patchVoxels: plan.patch_size.toReversed(),
      });
      expect(
        preprocessing.channels.map(({ normalisation: { clip, masked = false } }) => [!!clip, masked]),
      ).toEqual(
        plan.normalization_schemes.map((scheme, i) => [
          scheme === 'CTNormalization',
          plan.use_mask_for_norm[i],
        ]),
      );
      expect(training).toMatchObject({
        batchSize: plan.batch_size,
        dice: plan.batch_dice ? 'batch' : 'sample',
      });
    },
  );

  it.each(['ct', 'regions'])('has its losses, gradients and steps for %s', async (name) => {
    const expected = json(`training/${name}.json`);
    const { tensors } = decodeSafetensors(readFileSync(golden(`training/${name}.safetensors`)));
    const [batch, inputChannels, ...sides] = tensors.data.shape;
    const names = Object.keys(json(`${expected.model}/dataset.json`).labels);
    const regions = name === 'regions' ? { whole: [1, 2, 3], core: [2, 3], centre: [3] } : undefined;
    const description = describeNnUNet({
      ...networkOf(json(`${expected.model}/plans.json`).configurations['3d_fullres'].architecture),
      ...{ inputChannels, classes: names.length - (regions ? 1 : 0) },
    });
    const stored = await readPytorchCheckpoint(
      readFileSync(golden(`${expected.model}/fold_0/checkpoint_final.pth`)),
    );
    using network = new Network(description, weightsFromPytorch(description, stored.network_weights));
    const read = ({ data, shape }, change) =>
      tf.tidy(() =>
        change(tf.tensor(Float32Array.from(data, Number), shape))
          .dataSync()
          .slice(),
      );
    const images = {
      data: read(tensors.data, (x) => tf.transpose(x, [0, 2, 3, 4, 1])),
      shape: [batch, ...sides, inputChannels],
    };
    // The regions are nested, so their count is the label.
    const labels = {
      data: new Int32Array(read(tensors.target_0, (x) => tf.sum(x, 1))),
      shape: [batch, ...sides],
    };
    const config = {
      labels: names,
      preprocessing: { regions },
      training: { dice: expected.batchDice ? 'batch' : 'sample' },
    };

    using optimiser = createSgd(network.trainable);
    for (const [step, loss] of expected.lossBeforeEachStep.entries()) {
      const { value, gradients } = valueAndGradients(
        () => lossOf(network, { images, labels }, config, {}).loss,
        network.trainable,
      );
      expect(value.dataSync()[0]).toBeCloseTo(loss, 5);
      for (const [key, variable] of step === 0 ? Object.entries(network.variables) : []) {
        const norm = tf.tidy(() => tf.norm(gradients[network.trainable.indexOf(variable)]).dataSync()[0]);
        expect(norm, key).toBeCloseTo(expected.gradientNorms[key] ?? 0, 4);
      }
      optimiser.update(gradients, polynomialRate({ rate: expected.learningRate, steps: 250_000 })(step + 1));
      tf.dispose([value, ...gradients]);
    }
  });
});

/** @module-tag long */
import * as tf from '@tensorflow/tfjs-core';
import { decodeSafetensors, readPytorchCheckpoint } from '@tomokit/model-file';
import { valueAndGradients } from '@tomokit/ops3d';
import { dataPath, describeWithData, largestDifference, relativeError } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { createAdamW, diceCrossEntropy, registerGradients } from '@tomokit/training';
import { readLabelMap } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { beforeAll, expect, it } from 'vitest';
import { Sconet, paperSconetConfig as config, sconetWeightsFromPytorch } from '../src/index.js';
import { listParameters } from '../src/parameters.js';

const golden = (name) => dataPath('golden/sconet', name);
const readTensors = async (name) => decodeSafetensors(await readBytes(golden(name))).tensors;

describeWithData("the authors' network", () => {
  let checkpoint, pass, cloud;
  const load = () => new Sconet(config, sconetWeightsFromPytorch(checkpoint.model, config));

  /** The four tensors that the reference keeps under a prefix, in our names and layout. */
  function stored(prefix) {
    const kept = listParameters(config).filter(({ torchName }) => `${prefix}.${torchName}` in pass);
    expect(kept).toHaveLength(4);
    const replaced = Object.fromEntries(
      kept.map(({ torchName }) => [torchName, pass[`${prefix}.${torchName}`]]),
    );
    const weights = sconetWeightsFromPytorch({ ...checkpoint.model, ...replaced }, config);
    return kept.map(({ name }) => [name, weights[name].data]);
  }

  /** PyTorch keys its moments by position in the state dict, and has none for the unused layer. */
  function moments(key) {
    const { state } = checkpoint.optimizer;
    const entries = Object.keys(checkpoint.model).flatMap((name, i) =>
      state[i] ? [[name, state[i][key]]] : [],
    );
    return sconetWeightsFromPytorch(Object.fromEntries(entries), config);
  }

  beforeAll(async () => {
    await useTestBackend();
    await registerGradients();
    checkpoint = readPytorchCheckpoint(await readBytes(golden('model_best.pt')));
    pass = await readTensors('network.safetensors');
    cloud = { positions: pass.points.data, descriptors: pass.descriptors.data };
  });

  it('gives the same point features, query features and logits', async () => {
    const network = load();
    const latent = network.encode(cloud);
    const ofPoints = await network.pointFeatures(cloud.positions).data();
    const ofQueries = await network.queryFeatures(latent, pass.queries.data.subarray(0, 3000)).data();
    expect(largestDifference(ofPoints.subarray(0, 32_000), pass.point_features.data)).toBeLessThan(1e-4);
    expect(largestDifference(ofQueries, pass.query_features.data)).toBeLessThan(1e-3);
    expect(
      largestDifference(await network.predict(latent, pass.queries.data), pass.logits.data),
    ).toBeLessThan(1e-3);
  });

  it('gives the same loss, gradients and optimiser step', async () => {
    const network = load();
    const names = Object.keys(network.variables);
    const variables = Object.values(network.variables);
    const { value, gradients } = valueAndGradients(
      () => diceCrossEntropy(network.decode(network.encode(cloud), pass.queries.data), pass.labels.data),
      variables,
    );
    expect(largestDifference(await value.data(), pass.loss.data)).toBeLessThan(1e-5);
    for (const [name, expected] of stored('grad')) {
      expect(relativeError(await gradients[names.indexOf(name)].data(), expected), name).toBeLessThan(1e-3);
    }

    const optimiser = createAdamW(variables, { weightDecay: 0 });
    const [means, squares] = [moments('exp_avg'), moments('exp_avg_sq')];
    optimiser.setState({
      step: checkpoint.it,
      moments: names.map((name) => ({ mean: means[name].data, square: squares[name].data })),
    });
    optimiser.update(gradients, 1e-3);
    // A step moves a weight by about the rate, so this is a thousandth of the step.
    for (const [name, expected] of stored('stepped')) {
      expect(largestDifference(await network.variables[name].data(), expected), name).toBeLessThan(1e-6);
    }
  });

  it('gives the same label map, given their points and their stretched queries', async () => {
    const { points, quantised, scales } = await readTensors('generate-input.safetensors');
    const expected = await readLabelMap(golden('prediction.nii.gz'));
    const [xs, ys, zs] = [366, 300, 336].map((lengthMm, axis) => {
      const length = expected.size[axis];
      return Array.from({ length }, (_, i) => (lengthMm / 400) * (i / (length - 1) - 0.5));
    });
    const queries = Float32Array.from(zs.flatMap((z) => ys.flatMap((y) => xs.flatMap((x) => [x, y, z]))));
    const descriptors = new Float32Array(quantised.data).map((code, i) => code * scales.data[i % 48]);
    const network = load();
    const logits = await network.predict(network.encode({ positions: points.data, descriptors }), queries);
    const labels = await tf.argMax(tf.tensor2d(logits, [expected.data.length, 5]), 1).data();
    expect(labels.filter((label, i) => label !== expected.data[i]).length).toBeLessThanOrEqual(5);
  });

  it('is refused with a tensor missing, misshapen or added', () => {
    const { 'encoder.fc_c.bias': bias, ...rest } = checkpoint.model;
    expect(() => sconetWeightsFromPytorch(rest, config)).toThrow('"encoder.fc_c.bias" is missing');
    expect(() => sconetWeightsFromPytorch(checkpoint.model, { ...config, classes: 3 })).toThrow(
      'decoder.fc_out.weight',
    );
    expect(() => sconetWeightsFromPytorch({ ...checkpoint.model, extra: bias }, config)).toThrow('"extra"');
  });
});

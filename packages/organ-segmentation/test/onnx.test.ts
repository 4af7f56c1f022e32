import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { modelMembers } from '@tomokit/model-file';
import { Baseline, ImplicitUNet } from '@tomokit/networks';
import { Sconet } from '@tomokit/sconet';
import { dataPath, describeWithData, largestDifference } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { channelsFirst, likeTrained, loadOnnx, uniformValues } from '@tomokit/testing/onnx';
import { scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { cellTensor, imageTensor } from '../src/implicit/input.js';
import {
  createSegmenter,
  importSconetCheckpoint,
  initOrganModel,
  joinOrganModels,
  organPresets,
} from '../src/index.js';
import { organModelToOnnx, sconetInput } from '../src/onnx.js';
import { ballPreset, baselinePreset, drawBalls, implicitPreset } from './scans.js';

beforeAll(() => useTestBackend());

function modelOf(preset, members = 1) {
  const { metadata, weights } = initOrganModel({ preset });
  return joinOrganModels(
    Array.from({ length: members }, (_, i) => ({ metadata, weights: likeTrained(weights, i) })),
  );
}

const sampleOf = ({ shape, data }, n) =>
  data.subarray((n * data.length) / shape[0], ((n + 1) * data.length) / shape[0]);

/** Compares one sample's logits with the mean of what `logitsOf` gives for each member. */
async function expectMean(actual, model, logitsOf) {
  const each = await Promise.all(
    modelMembers(model).map(({ metadata, weights }) => logitsOf(metadata.architecture, weights)),
  );
  const expected = each[0].map((_, i) => each.reduce((sum, logits) => sum + logits[i], 0) / each.length);
  // Winograd's method is within 10⁻⁴ of the largest output, which in the deepest networks here is about 5.
  const isDeep = model.metadata.architecture.levels > 3;
  const largest = isDeep ? expected.reduce((most, logit) => Math.max(most, Math.abs(logit)), 1) : 1;
  expect(largestDifference(actual, expected)).toBeLessThan(1e-4 * largest);
}

async function expectSconet(model, sizes) {
  const run = await loadOnnx(organModelToOnnx(model).bytes);
  for (const [batch, points, count] of sizes) {
    // Some lie beyond the grid.
    const positions = uniformValues([batch, points, 3], -0.6, 0.6, 1);
    const queries = uniformValues([batch, count, 3], -0.6, 0.6, 2);
    const descriptors = uniformValues([batch, points, 48], -2, 2, 3);
    const logits = await run({ positions, descriptors, queries });
    expect(logits.shape).toEqual([batch, count, model.metadata.labels.length]);
    for (let n = 0; n < batch; n++)
      await expectMean(sampleOf(logits, n), model, (config, weights) => {
        const network = new Sconet(config, weights);
        const cloud = { positions: sampleOf(positions, n), descriptors: sampleOf(descriptors, n) };
        return network.predict(network.encode(cloud), sampleOf(queries, n));
      });
  }
}

it.each([
  ['mean', 1],
  ['max', 1],
  ['mean', 2],
])("onnxruntime gives SCONet's logits with %s pooling and %i members", (pooling, members) =>
  expectSconet(modelOf(ballPreset({ architecture: { pooling } }), members), [
    [2, 900, 200],
    [1, 1, 1],
  ]),
);

describeWithData("SCONet's checkpoint", () => {
  // sconet's golden test holds the other backends to this checkpoint, within 10⁻³.
  it.runIf(testBackends[0] === 'simd')('gives the same logits in onnxruntime', { tags: 'long' }, () =>
    expectSconet(importSconetCheckpoint(readFileSync(dataPath('golden/sconet/model_best.pt'))), [
      [1, 5000, 500],
    ]),
  );
});

async function expectBaseline(model, sizes) {
  const {
    architecture: { kind },
    labels,
  } = model.metadata;
  const run = await loadOnnx(organModelToOnnx(model).bytes);
  for (const [batch, ...sides] of sizes) {
    const scan = uniformValues([batch, 1, ...sides], -1, 1);
    const queries = uniformValues([batch, 100, 3], -2, 20);
    const logits = await run(kind === 'impulse' ? { scan, queries } : { scan });
    expect(logits.shape).toEqual(
      kind === 'impulse' ? [batch, 100, labels.length] : [batch, labels.length, ...sides],
    );
    for (let n = 0; n < batch; n++)
      await expectMean(sampleOf(logits, n), model, (config, weights) => {
        const network = new Baseline(config, weights);
        const encoded = network.encode(tf.tensor(sampleOf(scan, n), [1, ...sides, 1]));
        return kind === 'impulse'
          ? network.decode(encoded, sampleOf(queries, n)).data()
          : channelsFirst(encoded[0]);
      });
  }
}

it.each([
  ['unet-2d', 1, [3, 8, 12]],
  ['unet-3d', 2, [4, 8, 12]],
  ['impulse', 1, [8, 24, 16]],
])('onnxruntime gives the logits of %s with %i members', async (kind, members, firstSides) => {
  const preset = baselinePreset(kind, {
    architecture: { levels: 3, width: 4 },
    preprocessing: { patchVoxels: [24, 24, 24] },
  });
  await expectBaseline(modelOf(preset, members), [
    [2, ...firstSides],
    [1, 16, 8, 8],
  ]);
});

/** From the input that the export describes. */
async function expectImplicit(model, [nx, ny, nz]) {
  const run = await loadOnnx(organModelToOnnx(model).bytes);
  const codes = Uint8Array.from(uniformValues([nz, ny, nx], 0, 256).data);
  const patch = { data: codes, size: [nx, ny, nz], affine: scalingAffine([3, 3, 3], [-50, 20, 0]) };
  const channels = [
    (i) => (codes[i] - 128) / 48,
    (i) => (3 * (i % nx) - 50) / 100,
    (i) => (3 * (Math.floor(i / nx) % ny) + 20) / 100,
  ];
  const data = Float32Array.from(channels.flatMap((valueAt) => [...codes.keys()].map(valueAt)));
  const queries = uniformValues([1, 100, 3], -2, 20);
  const logits = await run({ scan: { shape: [1, 3, nz, ny, nx], data }, queries });
  await expectMean(logits.data, model, (config, weights) => {
    const network = new ImplicitUNet(config, weights);
    return network.decode(network.encode(cellTensor(patch)), imageTensor(patch), queries.data).data();
  });
}

it('onnxruntime gives the logits of two implicit U-Nets', () => {
  const change = { architecture: { levels: 3, width: 4 }, preprocessing: { patchVoxels: [8, 8, 8] } };
  return expectImplicit(modelOf(implicitPreset(change), 2), [24, 16, 8]);
});

// SCONet's weights do not depend on its grid, so a small one stands for all.
const smallGrid = (preset) =>
  preset.architecture.gridSize
    ? { ...preset, architecture: { ...preset.architecture, gridSize: 8 } }
    : preset;
const presetsByNetwork = new Map(
  Object.values(organPresets)
    // Its tiny form has the same layers.
    .filter((preset) => preset !== organPresets['swin-unetr-v2'])
    .map(smallGrid)
    .map((preset) => [JSON.stringify(preset.architecture), preset]),
);

it.each([...presetsByNetwork])("onnxruntime gives the logits of the presets' %s", (_, preset) => {
  const [model, { kind, levels }] = [modelOf(preset), preset.architecture];
  const side = kind === 'swin-unetr-v2' ? 32 : 2 ** levels;
  if (!kind) return expectSconet(model, [[1, 300, 50]]);
  return kind === 'implicit-unet'
    ? expectImplicit(model, [side, side, side])
    : expectBaseline(model, [[1, side, side, side]]);
});

it('takes a rescaled window for a shorter unit, in its points and its labels', async () => {
  const { scan } = drawBalls();
  const [rescaled, plain] = [
    { unitMm: 200, window: { side: 0.5, axes: 'xyz', rescaled: true } },
    { unitMm: 100, window: { side: 1, axes: 'xyz' } },
  ].map((preprocessing) => modelOf(ballPreset({ preprocessing })));
  expect(await sconetInput(rescaled, scan)).toEqual(await sconetInput(plain, scan));
  const labelsOf = async (model) => (await createSegmenter(model).segment(scan)).labels.data;
  const expected = await labelsOf(plain);
  expect(new Set(expected).size).toBeGreaterThan(1);
  expect(await labelsOf(rescaled)).toEqual(expected);
});

it('gives no points for a scan of several windows, or for a network of voxels', async () => {
  const { scan } = drawBalls();
  const narrow = modelOf(ballPreset({ preprocessing: { window: { side: 0.5, axes: 'z' } } }));
  await expect(sconetInput(narrow, scan)).rejects.toThrow('crop it');
  await expect(sconetInput(modelOf(baselinePreset('unet-3d')), scan)).rejects.toThrow('takes voxels');
});

import * as tf from '@tensorflow/tfjs-core';
import { drawSpheres } from '@tomokit/annotations';
import { drawWarp } from '@tomokit/spline-deform';
import { useTestBackend } from '@tomokit/testing/backends';
import { createRandom, createVolume, labelMapOn, scalingAffine, volumeOn } from '@tomokit/volume';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { planTiles, predictTiled, readLabelledPatch } from '../src/index.js';

beforeAll(() => useTestBackend());

const ramp = (size, voxelMm = 1) =>
  createVolume(
    Float32Array.from({ length: size[0] * size[1] * size[2] }, (_, i) => i + 1),
    { size, affine: scalingAffine([voxelMm, voxelMm, voxelMm]), space: 'RAS' },
  );
const cut = (tile, start, side) => tf.slice(tile, [0, ...start, 0], [-1, side, side, side, 1]);

describe('tiles', () => {
  it('are 48³ and keep their central 32³', () => {
    expect(planTiles([64, 32, 10])).toEqual([
      { input: { start: [-8, -8, -19], size: [48, 48, 48] }, kept: { start: [0, 0, 0], size: [32, 32, 10] } },
      {
        input: { start: [24, -8, -19], size: [48, 48, 48] },
        kept: { start: [32, 0, 0], size: [32, 32, 10] },
      },
    ]);
  });

  it('let an identity model reproduce any volume, cropped or not', async () => {
    const length = fc.integer({ min: 1, max: 14 });
    const check = async (size, core, marginVoxels, cropped, batchSize) => {
      const volume = ramp(size);
      const model = (tile) => (cropped ? cut(tile, Array(3).fill(marginVoxels), core) : tile);
      const options = { tileVoxels: core + 2 * marginVoxels, marginVoxels, batchSize };
      const before = tf.memory().numTensors;
      expect(await predictTiled(volume, model, options)).toEqual(volume);
      expect(tf.memory().numTensors).toBe(before);
    };
    const sizes = fc.tuple(length, length, length);
    await fc.assert(
      fc.asyncProperty(
        sizes,
        fc.integer({ min: 4, max: 9 }),
        fc.nat(3),
        fc.boolean(),
        fc.integer({ min: 1, max: 5 }),
        check,
      ),
      {
        seed: 1,
        numRuns: 30,
      },
    );
    expect(await predictTiled(ramp([35, 3, 1]), (tile) => tile)).toEqual(ramp([35, 3, 1]));
  });

  it('show the model its neighbours, and 0 beyond the volume', async () => {
    const next = (tile) => cut(tile, [1, 1, 2], 2);
    const { data } = await predictTiled(ramp([5, 2, 1]), next, { tileVoxels: 4, marginVoxels: 1 });
    expect([...data]).toEqual([2, 3, 4, 5, 0, 7, 8, 9, 10, 0]);
  });

  it('are skipped outside the mask', async () => {
    const volume = ramp([6, 1, 1]);
    const mask = labelMapOn(volume, Uint8Array.of(0, 0, 0, 1, 0, 0));
    const { data } = await predictTiled(volume, (tile) => tile, { tileVoxels: 4, marginVoxels: 1, mask });
    expect([...data]).toEqual([0, 0, 3, 4, 0, 0]);
  });

  it('stop when cancelled, and refuse a wrong margin or output', async () => {
    const volume = ramp([6, 1, 1]);
    await expect(predictTiled(volume, (tile) => tile, { signal: AbortSignal.abort() })).rejects.toThrow(
      'abort',
    );
    await expect(predictTiled(volume, (tile) => cut(tile, [0, 0, 0], 5))).rejects.toThrow('48³ or 32³');
    const tiles = planTiles([30, 30, 30], { tileVoxels: 32, marginVoxels: 4 });
    await expect(
      predictTiled(ramp([30, 30, 30]), (tile) => cut(tile, [8, 8, 8], 16), { tiles }),
    ).rejects.toThrow('smaller margin');
    expect(() => planTiles([9, 9, 9], { tileVoxels: 16 })).toThrow('leaves nothing');
  });
});

it('keeps the label on the aneurysm through spline, rotation and shift', async () => {
  const grid = ramp([60, 60, 60], 0.4);
  const aneurysms = [{ centre: [12, 11, 13], radiusMm: 2.5 }];
  const scan = volumeOn(grid, drawSpheres(aneurysms, grid).data);
  for (let seed = 0; seed < 8; seed++) {
    const warp = drawWarp(createRandom(seed), { shiftMm: 4, displacementMm: 1, zoom: 1.2, mirror: true });
    const patch = { centre: [11, 12, 12], sideVoxels: 40, voxelMm: 0.5, warp };
    const { image, label } = readLabelledPatch({ scan, aneurysms }, patch);
    const values = await image.data();
    const sum = (of) => values.reduce((total, value, i) => total + of(value, label.data[i]), 0);
    expect(sum((a, b) => 2 * a * b) / sum((a, b) => a + b)).toBeGreaterThan(0.85);
  }
});

import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { distanceBetween, scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { weightedLoss } from '../src/loss.js';
import { networkInput, networkMargin, voxelLogits } from '../src/network-pass.js';
import { labelSacs, unjudged } from '../src/sac-label.js';
import { shapeChannels } from '../src/shape-channels.js';
import { paint } from './scans.js';

beforeAll(() => useTestBackend());

const turnedAxes = [
  [2, 3, 6],
  [3, -6, 2],
  [6, 2, -3],
].map((axis) => axis.map((value) => value / 7));

it.each([
  [[0.004, -0.01, -0.02], 0],
  [[0.004, -0.01, -0.02], 1],
  [[0, -0.015, -0.015], 2],
  [[-0.01, -0.01, -0.01], 0],
])('describes a turned quadric of curvatures %j that rises along axis %i', async (curvatures, rising) => {
  // Blurring changes neither the slope nor the curvature of a quadric. The channels are of the scan's root.
  const cube = paint([9, 9, 9], scalingAffine([1, 1, 1], [-4, -4, -4]), ([x, y, z]) => {
    const along = turnedAxes.map((axis) => axis[0] * x + axis[1] * y + axis[2] * z);
    return along.reduce((sum, t, i) => sum + (curvatures[i] * t * t) / 2, 1 + 0.03 * along[rising]) ** 2;
  });
  const channels = await shapeChannels(tf.tensor(cube.data, [1, 9, 9, 9]), {
    shapeScalesMm: [1],
    voxelMm: 1,
    contextVoxels: 4,
  }).data();
  const gains = [4, 8, 4, 4, 8, 4];
  const measured = gains.map((gain, i) => channels[2 + i] / gain);
  expect(largestDifference(measured, [0.03, ...curvatures, ...curvatures.toSpliced(rising, 1)])).toBeLessThan(
    2e-5,
  );
  expect(channels).toHaveLength(8);
  expect(channels[0]).toBeCloseTo(1, 6);
});

it('labels the blood in a sphere, and leaves the rest of it and its border unjudged', () => {
  const centre = [8, 8, 8];
  const image = paint([17, 17, 17], scalingAffine([1, 1, 1]), ([, y]) => (Math.abs(y - 8) <= 1 ? 0.4 : 0.15));
  const { data } = labelSacs(image, [{ centre, radiusMm: 3 }]);
  const expected = paint(image.size, image.affine, (point) => {
    const mm = distanceBetween(point, centre);
    if (mm <= 3.5 && Math.abs(point[1] - 8) <= 1) return 1;
    return mm <= 4.9 ? unjudged : 0;
  });
  expect(largestDifference(data, expected.data)).toBe(0);
});

it('labels the middle of a sac that blur has dimmed, and not only its bright parent', () => {
  const image = paint([13, 13, 13], scalingAffine([0.5, 0.5, 0.5]), ([x]) => (x <= 2.5 ? 0.75 : 0.2));
  const { data } = labelSacs(image, [{ centre: [3, 3, 3], radiusMm: 1 }], { centred: true });
  const alongX = data.subarray(13 * (6 + 13 * 6)).slice(0, 13);
  expect([...alongX]).toEqual([0, 0, unjudged, unjudged, 1, 1, 1, 1, 1, unjudged, unjudged, 0, 0]);
});

const pooled = { shapeScalesMm: [], voxelMm: 1, contextVoxels: 0, pooled: true };

it('gives a pooled network the extremes of each block', async () => {
  const values = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3];
  expect([...(await networkInput(tf.tensor(values, [1, 4, 2, 2]), pooled).data())]).toEqual([9, -1, 9, -3]);
});

it.each([1, 2, 3, 4, 8])(
  "puts a pooled network's output back in place, with a margin of %i",
  async (margin) => {
    // A block's value is the mean of its voxels' x + 10y + 100z, so each voxel must get its own.
    const [whole, skipped] = [20, networkMargin(pooled, margin)];
    const [blocks, side] = [whole / 2 - 2 * skipped, whole - 2 * margin];
    const ramp = (length, step, first) =>
      paint(
        Array(3).fill(length),
        scalingAffine(Array(3).fill(step), Array(3).fill(first)),
        ([x, y, z]) => x + 10 * y + 100 * z,
      ).data;
    const output = tf.tensor(ramp(blocks, 2, 2 * skipped + 0.5), [1, blocks, blocks, blocks, 1]);
    const logits = await voxelLogits(output, pooled, { side, marginVoxels: margin }).data();
    expect(largestDifference(logits, ramp(side, 1, margin))).toBeLessThan(1e-3);
  },
);

it('counts false alarms by patch, and leaves aneurysm voxels out of them', async () => {
  const logits = tf.tensor([Math.log(Math.E ** 15 - 1), 30, -50, -50], [2, 1, 1, 2, 1]);
  const targets = tf.tensor([0, 1, 0, 0], [2, 1, 1, 2, 1]);
  const [loss] = await tf.tidy(() => weightedLoss(logits, targets, { losses: { falseAlarm: 1 } })).data();
  expect(loss).toBeCloseTo(Math.log(2) / 2, 5);
});

import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { distanceBetween, scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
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

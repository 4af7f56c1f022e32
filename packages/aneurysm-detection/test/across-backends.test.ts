import { useBackend } from '@tomokit/backends';
import { stripSkull } from '@tomokit/skullstrip';
import { largestDifference } from '@tomokit/testing';
import { testBackendPairs } from '@tomokit/testing/backends';
import { distanceBetween, scalingAffine } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { createDetector, trainAneurysmModel } from '../src/index.js';
import { brightnessModel, detect, paint, recipeWith } from './scans.js';

const sac = { centre: [11, 9, 10], radiusMm: 3 };
const scan = paint([20, 20, 20], scalingAffine([1, 1, 1]), ([x, y, z]) => {
  const isBlood = distanceBetween([x, y, z], sac.centre) <= sac.radiusMm || Math.hypot(y - 5, z - 10) < 1.5;
  return (isBlood ? 500 : 100) + ((7 * x + 3 * y + z) % 11);
});
const preset = recipeWith('tiny', {
  network: { baseWidth: 2, levels: 2 },
  processing: { skullStrip: 'none', tileVoxels: 24, marginVoxels: 2, contextVoxels: 2 },
  sampling: { patchVoxels: 8 },
  training: { batchSize: 2 },
});
const use = (name) => useBackend(name, { threads: 1 });

describe.each(testBackendPairs)('from %s to %s', (first, second) => {
  it('a trained model predicts the same, also through a detector that was loaded before the switch', async () => {
    await use(first);
    const cases = [{ name: 'sac', load: () => ({ scan, aneurysms: [sac] }) }];
    const model = await trainAneurysmModel(cases, { preset, steps: 3 });
    const detector = createDetector(model);
    const expected = (await detector.detect(scan)).probability.data;
    const peak = Math.max(...expected);
    expect(new Set(expected).size).toBeGreaterThan(1000);

    await use(second);
    for (const { probability } of [await detect(model, scan), await detector.detect(scan)])
      expect(largestDifference(probability.data, expected) / peak).toBeLessThan(1e-3);
    detector.dispose();
  });

  it('a skull strip on one serves detection on the other', async () => {
    // A slab of a head whose scalp is as bright as its one aneurysm.
    const head = paint([32, 32, 12], scalingAffine([2, 2, 2]), ([x, y, z]) => {
      const depthMm = 28 - Math.hypot(x - 31, y - 31);
      if (depthMm < 0) return 0;
      return depthMm < 3 || distanceBetween([x, y, z], [33, 29, 11]) < 5 ? 500 : 100 + ((x + y + z) % 7);
    });
    await use(first);
    const { mask } = await stripSkull(head, { assumeSkull: true });
    await use(second);
    const model = brightnessModel(0.5, { voxelMm: 2, tileVoxels: 16, marginVoxels: 2 });
    const { detections } = await detect(model, head, { mask });
    expect(detections).toHaveLength(1);
    expect(distanceBetween(detections[0].centre, [33, 29, 11])).toBeLessThan(1);
  });
});

import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { distanceBetween, scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { brightnessModel, detect, paint } from './scans.js';

beforeAll(() => useTestBackend());

const [sac, atEdge] = [
  [12, 19, 9],
  [27, 23, 1],
];
/** Two lopsided blobs, and a vessel that is too long to be a candidate. */
const scan = paint([30, 26, 18], scalingAffine([1, 1, 1]), ([x, y, z]) => {
  const isBlob = [sac, atEdge].some((centre) => distanceBetween(centre, [x, y, z]) < 2.9);
  const blood = isBlob ? 360 + 9 * (x % 7) + 13 * (y % 5) + 21 * (z % 3) : 0;
  return Math.hypot(y - 6, z - 9) < 1.5 ? 500 : blood || 100 + ((7 * x + 3 * y + z) % 11);
});
const at = ({ probability }, [x, y, z]) => probability.data[(z * 26 + y) * 30 + x];
const processing = { skullStrip: 'none', voxelMm: 1, tileVoxels: 20, marginVoxels: 2, minVolumeMm3: 4 };
const model = (secondLooks) => brightnessModel(0.55, { ...processing, secondLooks });

/** Judges each voxel by its neighbour along x, so that the answer depends on the view. */
function squintingModel(secondLooks) {
  const squinting = model(secondLooks);
  const { data, shape } = squinting.weights['down0.a.filter'];
  data.fill(0)[14 * shape[4]] = 1;
  return squinting;
}

it('changes nothing if the network sees the same from every side', async () => {
  const [once, again] = [await detect(model(0), scan), await detect(model(8), scan)];
  expect(once.detections).toHaveLength(3);
  expect(largestDifference(again.probability.data, once.probability.data)).toBeLessThan(1e-5);
});

it('averages the views of a small candidate, and leaves a large one', async () => {
  const [plain, once, again] = [
    await detect(model(0), scan),
    await detect(squintingModel(0), scan),
    await detect(squintingModel(24), scan),
  ];
  // Of 24 views, four look at each of a voxel's six neighbours.
  const voxel = [sac[0] - 1, sac[1] + 2, sac[2]];
  const neighbours = [0, 1, 2].flatMap((axis) =>
    [-1, 1].map((side) => at(plain, voxel.with(axis, voxel[axis] + side))),
  );
  expect(at(once, voxel)).toBeCloseTo(neighbours[1], 4);
  expect(at(again, voxel)).toBeCloseTo(neighbours.reduce((sum, value) => sum + value) / 6, 4);
  expect(at(once, voxel) - at(again, voxel)).toBeGreaterThan(0.1);
  expect(at(again, [15, 7, 10])).toBe(at(once, [15, 7, 10]));
});

it('looks again at no more than 24 candidates, and keeps the others', async () => {
  const blobs = paint([30, 25, 20], scalingAffine([1, 1, 1]), ([x, y, z]) =>
    Math.hypot((x % 5) - 2, (y % 5) - 2, z - 10) < 1.5 ? 500 : 100 + ((7 * x + 3 * y + z) % 11),
  );
  const reports = [];
  const { detections } = await detect(model(1), blobs, { onProgress: (report) => reports.push(report) });
  expect(detections).toHaveLength(30);
  expect(reports.at(-1)).toMatchObject({ stage: 'second look', done: 24, total: 24 });
});

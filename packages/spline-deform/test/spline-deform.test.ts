import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { largestDifference } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import {
  affineDeterminant,
  applyAffine,
  createRandom,
  createVolume,
  distanceBetween,
  labelMapOn,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  carryPoint,
  carrySphere,
  cropPatch,
  drawWarp,
  foldedShare,
  identityWarp,
  patchGrid,
  sourcePoint,
  splineWeights,
  volumeReader,
  warpPatch,
} from '../src/index.js';
import { frameOf } from '../src/patch.js';
import { placeKnots, reachOf, refineKnots } from '../src/positions.js';
import fc from 'fast-check';
import scipy from './fixtures/scipy.json';

const patch = { centre: [5, -3, 12], sideVoxels: 48, voxelMm: 0.4 };
const voxelAt = (i, [nx, ny]) => [i % nx, Math.floor(i / nx) % ny, Math.floor(i / (nx * ny))];
const indexOf = ([x, y, z]) => x + 48 * (y + 48 * z);
const paint = ({ size, affine }, valueAt) =>
  createVolume(
    Float32Array.from({ length: size[0] * size[1] * size[2] }, (_, i) => valueAt(voxelAt(i, size))),
    { size, affine, space: 'RAS' },
  );
const forSeeds = (check, numRuns) => fc.assert(fc.asyncProperty(fc.nat(), check), { seed: 1, numRuns });

describe('the map', () => {
  it("has SciPy's weights, outside the lattice too", () => {
    expect(largestDifference(scipy.coordinates.flatMap(splineWeights), scipy.weights.flat())).toBeLessThan(
      1e-6,
    );
  });

  it('reads the points that SciPy reads', () => {
    const { affine } = patchGrid(scipy.patch);
    const sources = scipy.voxels.map((v) => sourcePoint(applyAffine(affine, v), scipy.patch, scipy.warp));
    expect(largestDifference(sources.flat(), scipy.sources.flat())).toBeLessThan(1e-5);
  });

  it("reads what SciPy's map_coordinates gives on a lattice of 5, whose middle is drawn fixed", () => {
    const displacementsMm = Array.from({ length: 375 }, (_, i) => Math.sin(i));
    const centred = { ...patch, centre: [0, 0, 0] };
    const source = sourcePoint([1.3, -2.1, 0.4], centred, { ...identityWarp, displacementsMm });
    expect(largestDifference(source, [1.20196, -1.788558, 0.834585])).toBeLessThan(1e-5);
    const drawn = drawWarp(createRandom(0), { latticeNodes: 5, shiftMm: 0 });
    expect(distanceBetween(sourcePoint(patch.centre, patch, drawn), patch.centre)).toBeLessThan(1e-9);
  });

  it('is refined from knots to within a tenth of a voxel, and stays within their reach', async () => {
    await useTestBackend({ threads: 2 });
    const { affine, size } = patchGrid(patch);
    await forSeeds(async (seed) => {
      const warp = drawWarp(createRandom(seed), {
        displacementMm: [4, 4, 1, 0.1, 0][seed % 5],
        latticeNodes: seed % 3 ? 3 : 5,
      });
      const knots = placeKnots(frameOf(patch), warp, scalingAffine([1, 1, 1]));
      const refined = refineKnots(knots, [48, 48, 48], [0, 0, 0]);
      const [positions, lows, highs] = await Promise.all(
        [refined, tf.min(refined, 0), tf.max(refined, 0)].map((t) => t.data()),
      );
      for (const axis of [0, 1, 2]) {
        expect(lows[axis]).toBeGreaterThan(reachOf(knots, axis)[0]);
        expect(highs[axis]).toBeLessThan(reachOf(knots, axis)[1]);
      }
      let worstMm = 0;
      for (let i = 0; i < 48 ** 3; i += 37) {
        const exact = sourcePoint(applyAffine(affine, voxelAt(i, size)), patch, warp);
        worstMm = Math.max(worstMm, distanceBetween(exact, positions.subarray(3 * i, 3 * i + 3)));
      }
      expect(worstMm).toBeLessThan(0.04);
    }, 20);
  });
});

describe('drawWarp', () => {
  it("keeps to the paper's ranges, fills them, and fixes the middle node", () => {
    const random = createRandom(1);
    const warps = Array.from({ length: 200 }, () => drawWarp(random));
    for (const [key, limit] of Object.entries({ shiftMm: 10, displacementsMm: 4 })) {
      const values = warps.flatMap((warp) => warp[key]);
      for (const extreme of [Math.max(...values), -Math.min(...values)]) {
        expect(extreme).toBeLessThanOrEqual(limit);
        expect(extreme).toBeGreaterThan(0.95 * limit);
      }
    }
    const { displacementsMm } = warps[0];
    expect(sourcePoint(patch.centre, patch, { ...identityWarp, displacementsMm })).toEqual(
      patch.centre.map((mm) => expect.closeTo(mm, 9)),
    );
    expect(JSON.parse(JSON.stringify(warps[0]))).toEqual(drawWarp(createRandom(1)));
  });

  it('turns about the fixed axes z, y, then x', () => {
    const draws = [0.5, 0.5, 0.5, ...scipy.angles.map((angle) => angle / (2 * Math.PI) + 0.5)];
    const { rotation } = drawWarp(() => draws.shift() ?? 0.5);
    expect(largestDifference(rotation, scipy.warp.rotation)).toBeLessThan(1e-12);
  });

  it('can draw uniform rotations, half of them mirrored', () => {
    const random = createRandom(2);
    const options = { rotation: 'uniform', mirror: true, displacementMm: 0 };
    const matrices = Array.from({ length: 3000 }, () => drawWarp(random, options).rotation);
    const mean = (of) => matrices.reduce((sum, r) => sum + of(r), 0) / matrices.length;
    const determinant = (r) =>
      affineDeterminant([0, 3, 6].flatMap((at) => [...r.slice(at, at + 3), 0]).concat(0, 0, 0, 1));
    for (let i = 0; i < 9; i++) expect(Math.abs(mean((r) => r[i] ** 2) - 1 / 3)).toBeLessThan(0.02);
    expect(mean((r) => Math.abs(Math.abs(determinant(r)) - 1))).toBeLessThan(1e-12);
    expect(Math.abs(mean(determinant))).toBeLessThan(0.06);
  });

  it.each([{ shiftMm: -1 }, { zoom: 0.5 }, { displacementMm: NaN }, { rotation: 'euler' }])(
    'refuses %o',
    (options) => expect(() => drawWarp(createRandom(1), options)).toThrow(Object.keys(options)[0]),
  );
});

describe('carrying', () => {
  it('inverts the map, where it folds too', async () => {
    await forSeeds(async (seed) => {
      const random = createRandom(seed);
      const warp = drawWarp(random, { zoom: 1.3, mirror: true });
      const point = patch.centre.map((mm) => mm + 50 * (random() - 0.5));
      expect(distanceBetween(sourcePoint(carryPoint(point, patch, warp), patch, warp), point)).toBeLessThan(
        1e-4,
      );
    }, 3000);
  });

  it('shifts, turns and zooms a sphere', () => {
    const warp = { shiftMm: [1, 2, 3], rotation: [0, -1, 0, 1, 0, 0, 0, 0, 1], zoom: 2 };
    const { centre, radiusMm } = carrySphere({ centre: [7, -3, 12], radiusMm: 1.5 }, patch, warp);
    expect(largestDifference([...centre, radiusMm], [6, 3, 15, 3])).toBeLessThan(1e-9);
  });

  it('draws the sphere on the carried neck and dome', () => {
    // D = (x / 2, 0, 0) on the nodes, so the node 9.6 mm from the centre shows what was 4.8 mm from it.
    const displacementsMm = Array.from({ length: 27 }, (_, node) => [4.8 * ((node % 3) - 1), 0, 0]).flat();
    const sphere = { centre: [7.4, -3, 12], radiusMm: 2.4, neck: [5, -3, 12], dome: [9.8, -3, 12] };
    const { centre, radiusMm } = carrySphere(sphere, patch, { ...identityWarp, displacementsMm });
    expect(largestDifference([...centre, radiusMm], [9.8, -3, 12, 4.8])).toBeLessThan(1e-4);
  });
});

it('tells a fold from a stretch or a mirror', () => {
  const stretch = (mm) => Array.from({ length: 27 }, (_, node) => [mm * ((node % 3) - 1), 0, 0]).flat();
  expect(foldedShare(patch, { ...identityWarp, displacementsMm: stretch(4) })).toBe(0);
  expect(foldedShare(patch, { ...identityWarp, rotation: [-1, 0, 0, 0, 1, 0, 0, 0, 1] })).toBe(0);
  expect(foldedShare(patch, { ...identityWarp, displacementsMm: stretch(20) })).toBeGreaterThan(0.8);
});

describe.each(testBackends)('warpPatch on %s', (backend) => {
  beforeAll(() => useBackend(backend, { threads: 1 }));
  const scan = paint(scipy.grid, ([i, j, k]) => 2 + Math.sin(i / 4) * Math.cos(j / 5) + Math.sin(k / 3));

  it('matches SciPy on an oblique scan, with 0 outside it, and leaks nothing', async () => {
    const before = tf.memory().numTensors;
    const image = warpPatch(scan, scipy.patch, scipy.warp);
    const values = await image.data();
    image.dispose();
    expect(tf.memory().numTensors).toBe(before);
    expect(scipy.values).toContain(0);
    const picked = scipy.voxels.map((voxel) => values[indexOf(voxel)]);
    expect(largestDifference(picked, scipy.values)).toBeLessThan(0.02);
  });

  it("copies voxels when the patch lies on the scan's grid", async () => {
    const ramp = paint(
      { size: [9, 8, 7], affine: scalingAffine([2, 2, 2]) },
      ([x, y, z]) => x + 9 * y + 72 * z,
    );
    const drawn = { centre: [7, 5, 3], sideVoxels: 2, voxelMm: 2, warp: identityWarp };
    expect(() => warpPatch(ramp, drawn)).toThrow('after the patch');
    const values = await warpPatch(ramp, drawn, drawn.warp).data();
    expect(largestDifference(values, [93, 94, 102, 103, 165, 166, 174, 175])).toBeLessThan(1e-3);
  });

  it('reads channels and labels together, on a grid of any shape and axes, where sourcePoint says', async () => {
    const random = createRandom(4);
    const at = (...index) => applyAffine(scan.affine, index);
    const indices = [0, 1, 2].map((axis) =>
      volumeOn(
        scan,
        new Float32Array(scan.data.length).map((_, i) => voxelAt(i, scan.size)[axis]),
      ),
    );
    const labels = labelMapOn(
      scan,
      new Int32Array(scan.data.length).map((_, i) => i),
    );
    const reader = volumeReader(labels, { read: (start, end) => labels.data.subarray(start, end) });
    const { size, affine } = cropPatch(reader, { start: [19, 17, 13], size: [12, 9, 4] });
    const warp = { ...drawWarp(random, { shiftMm: 1, displacementMm: 0.3 }), stretch: [1.2, 0.9, 1] };
    const tensors = warpPatch([...indices, reader], { size, affine }, warp);
    expect(tensors.map(({ shape }) => shape)).toEqual(Array(4).fill([4, 9, 12, 1]));
    const [xs, ys, zs, nearest] = await Promise.all(tensors.map((tensor) => tensor.data()));
    for (let i = 0; i < xs.length; i++) {
      const point = applyAffine(affine, voxelAt(i, size));
      const source = sourcePoint(point, { size, affine }, warp);
      expect(distanceBetween(at(xs[i], ys[i], zs[i]), source)).toBeLessThan(0.04);
      expect(largestDifference(voxelAt(nearest[i], scan.size), [xs[i], ys[i], zs[i]])).toBeLessThan(0.501);
      expect(distanceBetween(carryPoint(source, { size, affine }, warp), point)).toBeLessThan(1e-4);
    }
    for (const start of [
      [-3, 40, 2],
      [70, 0, -9],
    ])
      expect(cropPatch(reader, { start, size }).data).toEqual(cropPatch(labels, { start, size }).data);
  });

  it('gives 0 far from the scan, and refuses a centre that is not a number', async () => {
    const far = { centre: [900, 0, -900], sideVoxels: 2, voxelMm: 1 };
    expect([...(await warpPatch(scan, far).data())]).toEqual(Array(8).fill(0));
    expect(() => warpPatch(scan, { ...far, centre: [NaN, 0, 0] })).toThrow('not finite');
  });
});

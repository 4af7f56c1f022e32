import {
  connectedComponents,
  createRandom,
  distanceBetween,
  percentiles,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isAtFork } from '../src/fork.js';
import { drawVariedMraLook, graftAneurysm, renderArteries } from '../src/index.js';
import { centreOf, maskOf, positionsOf, valueAt } from './shapes.js';

const isInTrunk = (y, z) => Math.hypot(y - 15, z - 15) < 1.5;
const fork = maskOf([30, 30, 30], (x, y, z) =>
  Number(isInTrunk(y, z) || (y > 15 && Math.hypot(x - 15, z - 15) < 1.2)),
);
const plain = {
  noise: 0,
  bias: 0,
  flowVariation: 0,
  twigs: 0,
  texture: 0,
  tissueSignal: 100,
  vesselContrast: 5,
};

it('tells a fork from a straight vessel', () => {
  expect(isAtFork(fork, [15, 15, 15])).toBe(true);
  expect(isAtFork(fork, [6, 15, 15])).toBe(false);
});

it('joins an irregular sac to its parent, and keeps it near its two points', () => {
  fc.assert(
    fc.property(fc.nat(), fc.double({ min: 1.5, max: 8, noNaN: true }), (seed, diameterMm) => {
      const graft = graftAneurysm(fork, createRandom(seed), { diameterMm, shape: 'irregular' });
      const sac = positionsOf(graft.grafted, (label) => label === 2);
      expect(distanceBetween(graft.neck, graft.dome)).toBeCloseTo(diameterMm);
      expect(Math.max(...sac.map((point) => distanceBetween(point, centreOf(graft))))).toBeLessThan(
        0.7 * diameterMm,
      );
      expect(sac.length * 0.3 ** 3).toBeGreaterThan(0.2 * (Math.PI / 6) * diameterMm ** 3);
      expect(connectedComponents(graft.grafted).components).toHaveLength(1);
    }),
    { seed: 2, numRuns: 8 },
  );
});

it('keeps arteries the brightest thing in every varied look', () => {
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const look = drawVariedMraLook(createRandom(seed));
      const scan = renderArteries(fork, createRandom(seed), { look });
      const trunk = [5, 8, 11, 19, 22, 25].map((x) => valueAt(scan, [x, 15, 15]));
      expect(Math.max(...trunk)).toBeGreaterThan(percentiles(scan.data, [97])[0]);
    }),
    { seed: 3, numRuns: 8 },
  );
});

it('takes real tissue from where it lies in the world', () => {
  const tissue = volumeOn(
    { size: [2, 1, 1], affine: scalingAffine([20, 1, 1], [0, 0, 0]) },
    Float32Array.of(0.5, 1.5),
  );
  const scan = renderArteries(fork, createRandom(1), { look: plain, tissue });
  expect([8, 12].map((x) => valueAt(scan, [x, 4, 4]))).toEqual([50, 150]);
});

it('dims blood on its way up a slab, and ghosts it along x', () => {
  const upright = maskOf([30, 12, 30], (x, y) => Number(Math.hypot(x - 15, y - 6) < 2));
  const render = (look) => renderArteries(upright, createRandom(1), { look: { ...plain, ...look } });
  const [clean, fading, ghosted] = [{}, { slabLoss: 0.5, slabMm: 30 }, { ghosting: 0.2 }].map(render);
  const excess = (scan, point) => valueAt(scan, point) - 100;
  expect(excess(fading, [15, 6, 24]) / excess(clean, [15, 6, 24])).toBeCloseTo(0.6, 1);
  const ghosts = (scan) => Math.max(...[5, 10, 15, 20, 25].map((z) => Math.abs(excess(scan, [22, 6, z]))));
  expect(ghosts(clean)).toBe(0);
  expect(ghosts(ghosted)).toBeGreaterThan(20);
});

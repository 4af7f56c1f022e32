import { dataPath, describeWithData } from '@tomokit/testing';
import { connectedComponents, createRandom, cropVolume, distanceBetween, valueRange } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { graftAneurysm } from '../src/index.js';
import { centreOf, maskOf, positionsOf, valueAt } from './shapes.js';

describe('graftAneurysm on a mask', () => {
  const tube = maskOf([24, 24, 24], (x, y, z) => Number(Math.hypot(y - 12, z - 12) < 1.5));

  it('joins a sac of the given diameter to the vessel', () => {
    fc.assert(
      fc.property(fc.nat(), fc.double({ min: 2, max: 8, noNaN: true }), (seed, diameterMm) => {
        const graft = graftAneurysm(tube, createRandom(seed), { diameterMm });
        const { grafted, neck, dome } = graft;
        expect(distanceBetween(neck, dome)).toBeCloseTo(diameterMm);
        expect(Math.hypot(neck[1] - 12, neck[2] - 12)).toBeLessThan(1.5);
        const sac = positionsOf(grafted, (label) => label === 2);
        expect(Math.max(...sac.map((point) => distanceBetween(point, centreOf(graft))))).toBeLessThanOrEqual(
          diameterMm / 2 + 1e-6,
        );
        expect(sac.length * 0.3 ** 3).toBeGreaterThan(0.45 * (Math.PI / 6) * diameterMm ** 3);
        expect(connectedComponents(grafted).components).toHaveLength(1);
        expect(tube.data.every((label, i) => (label === 1) === (grafted.data[i] === 1) && label < 2)).toBe(
          true,
        );
      }),
      { seed: 1, numRuns: 10 },
    );
  });

  it('says when there is no room, no vessel or no sensible size', () => {
    expect(() => graftAneurysm(tube, createRandom(1), { diameterMm: 25 })).toThrow(/no artery has room/);
    expect(() =>
      graftAneurysm(
        maskOf([9, 9, 9], () => 0),
        createRandom(1),
        { diameterMm: 3 },
      ),
    ).toThrow(/no artery has room/);
    expect(() => graftAneurysm(tube, createRandom(1), { diameterMm: NaN })).toThrow(/1 to 30 mm/);
  });
});

describeWithData('graftAneurysm on a real angiogram', () => {
  it('brightens a ball beside an artery, and nothing else', async () => {
    const head = await readVolume(dataPath('mra', 'tof_head_1p5T.nii.gz'));
    const scan = cropVolume(head, { start: [180, 170, 20], size: [150, 150, 60] });
    for (const seed of [1, 2, 3]) {
      const graft = graftAneurysm(scan, createRandom(seed), { diameterMm: 6 });
      const centre = centreOf(graft);
      expect(valueAt(scan, graft.neck)).toBeGreaterThan(220);
      expect(valueAt(scan, centre)).toBeLessThan(170);
      expect(valueAt(graft.grafted, centre)).toBeGreaterThan(220);
      expect(valueRange(graft.grafted.data)[1]).toBe(valueRange(scan.data)[1]);
      const changed = positionsOf(graft.grafted, (value, i) => value !== scan.data[i]);
      expect(Math.max(...changed.map((point) => distanceBetween(point, centre)))).toBeLessThanOrEqual(4);
    }
  });
});

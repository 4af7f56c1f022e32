import { applyAffine, createRandom, createVolume, distanceBetween } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HardNegatives, drawEpoch, selectCentres } from '../src/index.js';

const size = [21, 17, 13];
const affine = [-1.9, 0.4, 0, 30, 0.5, 2.3, 0.6, -20, 0, -0.4, 3.1, 5, 0, 0, 0, 1];

/** An oblique scan with the values 1 to 4001 once each, and 0 elsewhere: percentile p is 1 + 40p. */
function scatteredScan(seed) {
  const random = createRandom(seed);
  const order = Array.from({ length: 21 * 17 * 13 }, (_, i) => [random(), i]).sort((a, b) => a[0] - b[0]);
  const data = Int16Array.from(order, ([, i]) => (i <= 4001 ? i : 0));
  const scan = createVolume(data, { size, affine, space: 'RAS' });
  const voxels = Array.from(data, (value, i) => ({
    value,
    point: applyAffine(scan.affine, [i % 21, Math.floor(i / 21) % 17, Math.floor(i / (21 * 17))]),
  }));
  return { scan, voxels };
}

const clearOf = (points, point, mm) => points.every((other) => distanceBetween(other, point) > mm);

describe('selectCentres', () => {
  const avoid = [[15, 5, 20]];

  it('picks the vessel centres that sorting and scanning would', () => {
    const check = (seed, spacingMm) => {
      const { scan, voxels } = scatteredScan(seed);
      const expected = [];
      for (const { point } of voxels.filter(({ value }) => value > 3801).sort((a, b) => b.value - a.value)) {
        if (clearOf([...avoid, ...expected], point, spacingMm)) expected.push(point);
      }
      expect(selectCentres(scan, createRandom(1), { spacingMm, avoid }).vessel).toEqual(
        expected.slice(0, 100),
      );
    };
    fc.assert(fc.property(fc.nat(), fc.constantFrom(1, 7.3, 20), check), { seed: 1, numRuns: 12 });
  });

  it('packs parenchyma centres in their band until no room is left', () => {
    const { scan, voxels } = scatteredScan(1);
    const { parenchyma } = selectCentres(scan, createRandom(1), { avoid, avoidMm: 9 });
    const band = voxels.filter(({ value }) => value > 801 && value <= 3201).map(({ point }) => point);
    for (const [i, centre] of parenchyma.entries()) {
      expect(band.map(String)).toContain(String(centre));
      expect(clearOf(parenchyma.slice(0, i), centre, 20) && clearOf(avoid, centre, 9)).toBe(true);
    }
    expect(band.filter((point) => clearOf(parenchyma, point, 20) && clearOf(avoid, point, 9))).toEqual([]);
  });

  it('stops at 100 of each, and follows its seed', () => {
    const { scan } = scatteredScan(1);
    const [first, again, other] = [1, 1, 2].map((s) =>
      selectCentres(scan, createRandom(s), { spacingMm: 2 }),
    );
    expect([first.vessel.length, first.parenchyma.length]).toEqual([100, 100]);
    expect(again).toEqual(first);
    expect(other.parenchyma).not.toEqual(first.parenchyma);
  });

  it('refuses an empty scan and senseless options', () => {
    const { scan } = scatteredScan(1);
    expect(() => selectCentres(scan, createRandom(1), { vesselCount: -1 })).toThrow('vesselCount');
    expect(() => selectCentres(scan, createRandom(1), { spacingMm: NaN })).toThrow('spacingMm');
    scan.data.fill(0);
    expect(() => selectCentres(scan, createRandom(1))).toThrow('no voxel above 0');
  });
});

it('draws each negative once and each positive 50 times, shuffled', () => {
  const cases = [
    { positive: [[1, 0, 0]], negative: [[2, 0, 0]] },
    { positive: [], negative: [[3, 0, 0]] },
    { positive: [[4, 0, 0]], negative: [] },
  ];
  const names = (seed) =>
    drawEpoch(cases, createRandom(seed)).map(
      (draw) => `${draw.centre[0]} ${draw.caseIndex} ${draw.positive}`,
    );
  expect(names(1).sort()).toEqual([
    ...Array(50).fill('1 0 true'),
    '2 0 false',
    '3 1 false',
    ...Array(50).fill('4 2 true'),
  ]);
  expect(names(1)).toEqual(names(1));
  expect(names(1)).not.toEqual(names(2));
});

describe('HardNegatives', () => {
  it('keeps one place a cell and a case, and ignores faint mistakes', () => {
    const hard = new HardNegatives();
    hard.record(0, [0, 0, 0], 0.9);
    hard.record(0, [1, 0, 0], 0.9);
    hard.record(1, [0, 0, 0], 0.9);
    hard.record(0, [40, 0, 0], 0.05);
    expect(hard.size).toBe(2);
  });

  it('favours confident mistakes, and lets them fade', () => {
    const filled = () => {
      const hard = new HardNegatives();
      hard.record(0, [0, 0, 0], 0.15);
      hard.record(1, [0, 0, 0], 0.85);
      return hard;
    };
    expect([0.14, 0.16].map((draw) => filled().draw(() => draw).caseIndex)).toEqual([0, 1]);
    const hard = filled();
    const drawn = Array.from({ length: 6 }, () => hard.draw(() => 0)?.caseIndex);
    expect(drawn).toEqual([0, 1, 1, 1, 1, undefined]);
  });
});

import { largestDifference } from '@tomokit/testing';
import {
  applyAffine,
  createRandom,
  distanceBetween,
  labelMapOn,
  percentiles,
  spacingMm,
} from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { drawMraLook, renderArteries } from '../src/index.js';
import { centroid, maskOf, mean, positionsOf, valueAt } from './shapes.js';

/** A wide and a thin vessel along x, and a sac on the wide one. */
const mask = maskOf([30, 24, 24], (x, y, z) => {
  if (Math.hypot(y - 8, z - 12) < 2 || Math.hypot(y - 20, z - 6) < 0.8) return 1;
  return Math.hypot(x - 22, y - 12, z - 12) < 3 ? 2 : 0;
});
const even = { tissueSignal: 100, vesselContrast: 5, flowVariation: 0, bias: 0, noise: 0, sacDimming: 0 };

describe('renderArteries', () => {
  it('gives the same scan for the same seed or the same stored look', () => {
    const scan = renderArteries(mask, createRandom(1));
    const look = JSON.parse(JSON.stringify(drawMraLook(createRandom(1))));
    expect(scan.data).toBeInstanceOf(Int16Array);
    expect(largestDifference(renderArteries(mask, createRandom(2), { look }).data, scan.data)).toBe(0);
    expect(largestDifference(renderArteries(mask, createRandom(2)).data, scan.data)).toBeGreaterThan(20);
  });

  it('puts a ball where the mask has it, on a flipped and oblique grid', () => {
    const { size, data } = maskOf([15, 15, 15], (x, y, z) => Number(Math.hypot(x - 6, y - 9, z - 7.5) < 2.5));
    const affine = Float64Array.of(-0.24, 0.18, 0, 10, 0.18, 0.24, 0, -20, 0, 0, 0.3, 30, 0, 0, 0, 1);
    const scan = renderArteries(labelMapOn({ size, affine }, data), createRandom(1), {
      look: even,
      spacingMm: [0.5, 0.3, 0.75],
    });
    expect(largestDifference(spacingMm(scan.affine), [0.5, 0.3, 0.75])).toBeLessThan(1e-9);
    expect(
      distanceBetween(centroid(positionsOf(scan, (value) => value > 300)), applyAffine(affine, [20, 30, 25])),
    ).toBeLessThan(0.1);
  });

  it('gives a large artery its contrast, and a thin one less', () => {
    const scan = renderArteries(mask, createRandom(1), { look: even });
    expect(Math.abs(valueAt(scan, [8, 8, 12]) - 500)).toBeLessThan(25);
    expect(valueAt(scan, [8, 20, 6])).toBeGreaterThan(170);
    expect(valueAt(scan, [8, 20, 6])).toBeLessThan(320);
  });

  it('makes a sac sometimes dimmer and sometimes brighter than its parent', () => {
    const ratios = Array.from({ length: 24 }, (_, seed) => {
      const scan = renderArteries(mask, createRandom(seed), { spacingMm: [0.8, 0.8, 0.8] });
      return valueAt(scan, [22, 12, 12]) / valueAt(scan, [12, 8, 12]);
    });
    expect(Math.min(...ratios)).toBeLessThan(0.7);
    expect(Math.max(...ratios)).toBeGreaterThan(1);
    expect(mean(ratios)).toBeLessThan(1);
  });

  it('has Rayleigh noise of the stated deviation in air', () => {
    const head = { centre: [500, 0, 0], radiiMm: [50, 50, 50] };
    const { data } = renderArteries(
      maskOf([30, 30, 30], () => 0),
      createRandom(1),
      { head, look: { tissueSignal: 1000, noise: 0.1 } },
    );
    const expected = [0.1, 0.5, 0.9].map((share) => 100 * Math.sqrt(-2 * Math.log(1 - share)));
    expect(largestDifference(percentiles(data, [10, 50, 90]), expected)).toBeLessThan(4);
  });

  it('refuses other labels, and a spacing that is wrong or too fine', () => {
    expect(() =>
      renderArteries(
        maskOf([3, 3, 3], () => 255),
        createRandom(1),
      ),
    ).toThrow(/1 for vessels/);
    expect(() => renderArteries(mask, createRandom(1), { spacingMm: [1, 0, 1] })).toThrow(/spacingMm/);
    expect(() => renderArteries(mask, createRandom(1), { spacingMm: [0.01, 0.01, 0.01] })).toThrow(/limit/);
  });
});

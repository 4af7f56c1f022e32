import { createLabelMap, createVolume, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  countPatchConfusion,
  frocCurve,
  matchDetections,
  operatingPoint,
  splitAdamLabels,
  summariseMatches,
} from '../src/index.js';

const at = (x, score?) => ({ centre: [x, 0, 0], score });
const spheres = (...xs) => ({
  rule: 'official',
  aneurysms: xs.map((x) => ({ centre: [x, 0, 0], radiusMm: 2 })),
});
const line = (...values) =>
  createLabelMap(Uint8Array.from(values), {
    size: [values.length, 1, 1],
    affine: scalingAffine([2, 1, 1]),
    space: 'RAS',
  });
const outcomes = ({ detections }) => detections.map(({ outcome }) => outcome);

describe('matchDetections', () => {
  it('hits a component only from within it, and keeps the best score', () => {
    const match = matchDetections(
      {
        rule: 'component',
        mask: line(0, 1, 1, 0, 0, 0, 0, 1),
        treated: line(0, 0, 0, 0, 0, 1, 0, 0),
      },
      [at(1.1, 0.6), at(4, 0.8), at(5.1), at(-40), at(10)],
    );
    expect(outcomes(match)).toEqual(['hit', 'hit', 'false-positive', 'false-positive', 'ignored']);
    expect(match).toMatchObject({
      lesions: [{ score: 0.8 }, {}],
      found: 1,
      falsePositives: 2,
      sensitivity: 0.5,
    });
  });

  it('finds a lesion with a score of zero', () => {
    expect(matchDetections(spheres(0), [at(0, 0)]).found).toBe(1);
  });

  it('refuses what it cannot score', () => {
    expect(() => matchDetections({ aneurysms: [] }, [])).toThrow(/official or component/);
    expect(() => matchDetections(spheres(0), [at(NaN)])).toThrow(/detection 1/);
    expect(() => matchDetections(spheres(NaN), [])).toThrow(/finite centre/);
    expect(() => splitAdamLabels(line(0, 255))).toThrow(/label 255/);
  });
});

describe('a cohort', () => {
  const matches = [
    matchDetections(spheres(0), [at(0, 0.9), at(50, 0.7)]),
    matchDetections(spheres(0, 10, 20), [at(0, 0.4)]),
    matchDetections(spheres(), [at(0, 0.7), at(9, 0.2)]),
  ];

  it('has a mean and a pooled sensitivity, and healthy cases count in false positives', () => {
    expect(summariseMatches(matches)).toMatchObject({
      meanSensitivity: 2 / 3,
      pooledSensitivity: 0.5,
      falsePositivesPerCase: 1,
    });
  });

  it('gains nothing from a missing prediction', () => {
    const summary = summariseMatches([...matches, { ...matchDetections(spheres(0), []), missing: true }]);
    expect(summary).toMatchObject({ cases: 4, pooledSensitivity: 0.4, falsePositivesPerCase: 1 });
  });

  it('is read off its curve at the highest threshold that finds the most', () => {
    const curve = frocCurve(matches);
    expect([0, 0.6, 0.7, 5].map((budget) => operatingPoint(curve, budget).threshold)).toEqual([
      0.9, 0.9, 0.4, 0.4,
    ]);
    expect(operatingPoint(frocCurve(matches.slice(2)), 0.5)).toBeUndefined();
  });

  it('has a curve that equals scoring again at each threshold', () => {
    const scan = fc.record({
      lesions: fc.array(fc.nat(20), { minLength: 1, maxLength: 3 }),
      detections: fc.array(fc.tuple(fc.nat(20), fc.nat(5)), { minLength: 1, maxLength: 6 }),
    });
    fc.assert(
      fc.property(fc.array(scan, { minLength: 1, maxLength: 4 }), (scans) => {
        const matchFrom = (threshold) =>
          scans.map(({ lesions, detections }) =>
            matchDetections(
              spheres(...lesions),
              detections.filter(([, score]) => score >= threshold).map(([x, score]) => at(x, score)),
            ),
          );
        const curve = frocCurve(matchFrom(0));
        expect(curve.at(-1).pooledSensitivity).toBe(summariseMatches(matchFrom(0)).pooledSensitivity);
        for (const { threshold, ...rates } of curve)
          for (const key in rates)
            expect(rates[key]).toBeCloseTo(summariseMatches(matchFrom(threshold))[key], 12);
      }),
      { seed: 1 },
    );
  });
});

describe('countPatchConfusion', () => {
  const [c, s] = [Math.SQRT1_2, Math.SQRT1_2];
  const data = new Float32Array(40 * 40);
  data[20 * 40 + 20] = 0.5;
  // Turned by 45°, with the one predicted voxel at the origin.
  const affine = [c, -s, 0, 0, s, c, 0, -40 * s, 0, 0, 1, 0, 0, 0, 0, 1];
  const prediction = createVolume(data, { size: [40, 40, 1], affine, space: 'RAS' });

  it("calls a patch positive for any voxel in its cube along the world's axes", () => {
    const { counts } = countPatchConfusion(
      {
        positives: [
          [9, 9, 0],
          [0, 0, 0],
          [10, 0, 0],
        ],
        negatives: [
          [0, -10, 0],
          [-10, 0, 0],
          [0, 12, 0],
          [-9, 0, 0],
        ],
      },
      prediction,
    );
    expect([...counts]).toEqual([3, 1, 1, 2]);
  });

  it('refuses a patch outside the scan', () => {
    expect(() => countPatchConfusion({ positives: [], negatives: [[0, 0, 99]] }, prediction)).toThrow(
      /no voxel/,
    );
  });
});

import { readFileSync } from 'node:fs';
import { frocCurve, matchDetections, operatingPoint } from '@tomokit/metrics-adam';
import { createLabelMap, createRandom, drawIndex, scalingAffine } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import {
  compareEvaluations,
  formatScores,
  groupingsOf,
  organStatistics,
  parseScores,
  scoreOrgans,
  summariseAneurysms,
  summariseOrgans,
} from '../src/index.js';
import { weightedFroc } from '../src/weighted-froc.js';

/** Aneurysms at `xs`, and detections as pairs of x and score. */
function match(xs, detections) {
  const spheres = xs.map((x) => ({ centre: [x, 0, 0], radiusMm: 2 }));
  const points = (detections ?? []).map(([x, score]) => ({ centre: [x, 0, 0], score }));
  return {
    ...matchDetections({ rule: 'official', aneurysms: spheres }, points),
    spheres,
    missing: !detections,
  };
}

/** A case's patient is the first letter of its name. */
const casesOf = (scores) =>
  Object.entries(scores).map(([name, score]) => {
    const status = score.missing ? 'missing' : 'scored';
    return { name, patient: `secret-${name[0]}`, status, score, findings: [] };
  });

function detector(scores) {
  const cases = casesOf(scores);
  return { task: 'aneurysm', rule: 'official', cases, ...summariseAneurysms(cases) };
}

/** Each case is a reference and a prediction, as digits along a line of 1 ml voxels. */
function segmenter(lines) {
  const mapOf = (digits) =>
    createLabelMap(Uint8Array.from(digits), {
      size: [digits.length, 1, 1],
      affine: scalingAffine([10, 10, 10]),
      space: 'RAS',
    });
  const scores = Object.entries(lines).map(([name, maps]) => [
    name,
    scoreOrgans(...maps.map(mapOf), { organs: ['liver', 'spleen'] }),
  ]);
  const cases = casesOf(Object.fromEntries(scores));
  return { task: 'organs', toleranceMm: 1, cases, summary: summariseOrgans(cases.map(({ score }) => score)) };
}

const rowOf = ({ rows }, metric, organ?) => rows.find((row) => row.metric === metric && row.organ === organ);

describe('summariseAneurysms', () => {
  it('takes the FROC area under the steps, level past the last', () => {
    // A half from 0 to 1 false positive per case, and all from there to 4.
    const { frocArea } = detector({
      a: match(
        [0],
        [
          [0, 0.9],
          [50, 0.8],
        ],
      ),
      b: match(
        [0],
        [
          [50, 0.7],
          [0, 0.7],
        ],
      ),
    });
    expect(frocArea).toBe((0.5 * 1 + 1 * 3) / 4);
  });

  it('weights patients as if their scans were repeated', () => {
    const random = createRandom(2);
    const draw = (most, make) => Array.from({ length: drawIndex(random, most) }, make);
    const budgets = [0, 0.5, 1, 2, 4];
    for (let trial = 0; trial < 50; trial++) {
      const scan = () =>
        match(
          [0, 10],
          draw(12, () => [10 * drawIndex(random, 6), drawIndex(random, 8)]),
        );
      const patients = Array.from({ length: 5 }, () => [scan(), ...draw(2, scan)]);
      const times = [1, ...patients.slice(1).map(() => drawIndex(random, 3))];
      const curve = frocCurve(patients.flatMap((own, i) => Array(times[i]).fill(own).flat()));
      const within = (budget) => operatingPoint(curve, budget)?.pooledSensitivity ?? 0;
      const corners = [0, ...curve.map((point) => Math.min(4, point.falsePositivesPerCase)), 4];
      const area = corners
        .slice(1)
        .reduce((sum, rate, i) => sum + (rate - corners[i]) * within(corners[i]), 0);
      expect(weightedFroc(patients, budgets)(times)).toEqual({
        area: expect.closeTo(area / 4, 12),
        sensitivities: budgets.map(within),
      });
    }
  });

  it('clears a healthy patient only if every scan was run and is clean', () => {
    const { perPatient } = detector({
      a1: match([], []),
      a2: match([], [[5, 1]]),
      b1: match([], []),
      b2: match([], []),
      c: match([], undefined),
      d1: match([], []),
      d2: match([0, 10], [[0, 1]]),
    });
    expect(perPatient).toMatchObject({
      specificity: { patients: 3, right: 1 },
      sensitivity: { patients: 1, right: 1 },
    });
  });
});

it('gives bias and limits of the volumes, without the cases that have none', () => {
  const evaluation = segmenter({
    a: ['1100', '1110'],
    b: ['1110', '0000'],
    c: ['1000', '1110'],
    d: ['1111', '0000'],
  });
  evaluation.cases[3].status = 'missing';
  const [liver, spleen] = organStatistics(evaluation);
  // The differences are 1, −3 and 2.
  const reach = 1.96 * Math.sqrt(7);
  expect(liver).toMatchObject({
    dice: { count: 4 },
    volume: {
      count: 3,
      biasMl: expect.closeTo(0),
      limitsMl: [expect.closeTo(-reach), expect.closeTo(reach)],
    },
  });
  expect(spleen.volume.count).toBe(0);
});

it('groups cells that differ only in case, and keeps the empty ones', () => {
  const evaluation = detector({ a: match([0], [[0, 1]]), b: match([0], []), c: match([0], []) });
  ['GE', '', 'ge'].forEach((scanner, i) => (evaluation.cases[i].groups = { scanner }));
  const [{ groups }] = groupingsOf(evaluation);
  expect(groups.map(({ value, evaluation }) => [value, evaluation.summary.pooledSensitivity])).toEqual([
    ['(not given)', 0],
    ['GE', 0.5],
  ]);
});

describe('compareEvaluations', () => {
  const hit = match([0], [[0, 1]]);
  const miss = match([0], [[9, 1]]);

  it('counts a patient once, and a missing prediction as a miss', () => {
    const comparison = compareEvaluations(
      detector({ a1: miss, a2: miss, a3: miss, b: hit }),
      detector({ b: match([0], undefined), a3: hit, a2: hit, a1: hit }),
    );
    expect(rowOf(comparison, 'meanSensitivity')).toMatchObject({
      patients: 2,
      a: 0.5,
      b: 0.5,
      test: { pValue: 1 },
    });
    expect(rowOf(comparison, 'falsePositivesPerCase')).toMatchObject({ patients: 1, difference: -1 });
    expect(rowOf(comparison, 'pooledSensitivity')).toMatchObject({ a: 0.25, b: 0.75, interval: [-1, 1] });
  });

  it('keeps an invented organ in the comparison, and adjusts over the organs', () => {
    const cohort = (prediction) =>
      segmenter(Object.fromEntries([...'abcdef'].map((name) => [name, ['1100', prediction]])));
    const comparison = compareEvaluations(cohort('1100'), cohort('1002'));
    expect(rowOf(comparison, 'dice', 'spleen')).toMatchObject({
      a: 1,
      b: 0,
      test: { pValue: 2 / 64 },
      holmPValue: 4 / 64,
    });
    expect(rowOf(comparison, 'dice')).toMatchObject({ patients: 6, a: 1, b: expect.closeTo(1 / 3) });
  });

  it('drops no case unasked', () => {
    const sides = [detector({ a: hit, b: hit }), detector({ a: miss, c: hit })];
    expect(() => compareEvaluations(...sides)).toThrow('only A has b; only B has c');
    const comparison = compareEvaluations(...sides, { common: true });
    expect(comparison).toMatchObject({
      patients: 1,
      onlyA: ['b'],
      onlyB: ['c'],
      b: { summary: { found: 0 } },
    });
  });

  it('refuses sides that were not scored alike', () => {
    const [found, outlined] = [detector({ a: hit, b: hit }), segmenter({ a: ['11', '10'] })];
    const joined = { ...found, cases: found.cases.map((one) => ({ ...one, patient: 'p' })) };
    for (const [a, b, message] of [
      [found, outlined, 'task'],
      [found, { ...found, rule: 'component' }, 'rule'],
      [found, detector({ a: hit, b: match([5], []) }), 'different references in b'],
      [found, joined, 'one patient'],
      [found, detector({ z: hit }), 'no case in common'],
      [outlined, { ...outlined, toleranceMm: 2 }, 'tolerance'],
      [outlined, segmenter({ a: ['10', '10'] }), 'different references'],
    ])
      expect(() => compareEvaluations(a, b)).toThrow(message);
  });
});

describe('scores.json', () => {
  const stored = readFileSync(new URL('fixtures/scores-v1.json', import.meta.url), 'utf8');

  it('keeps the results, and who shares a patient, but not who that is', () => {
    const found = detector({
      a1: match([0], [[0, 0.5]]),
      b: match([], [[1, 0.25]]),
      a2: match([0], undefined),
    });
    const outlined = segmenter({ a: ['110', '100'], b: ['102', '100'] });
    for (const evaluation of [found, outlined]) {
      expect(formatScores(evaluation)).not.toContain('secret');
      expect({ ...parseScores(formatScores(evaluation)), cases: [] }).toEqual({ ...evaluation, cases: [] });
    }
  });

  it('opens version 1, and refuses a newer or damaged file', () => {
    expect(parseScores(stored)).toMatchObject({
      summary: { lesions: 1, found: 1, falsePositivesPerCase: 0.5 },
    });
    expect(() => parseScores(stored.replace('"formatVersion":1', '"formatVersion":2'))).toThrow(
      'newer tomokit',
    );
    for (const text of [stored.slice(0, 99), stored.replace('spheres', 'balls'), '[]'])
      expect(() => parseScores(text)).toThrow('damaged');
  });
});

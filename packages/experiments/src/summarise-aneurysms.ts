import { frocCurve, summariseMatches } from '@tomokit/metrics-adam';
import { meanInterval, ratioInterval } from './bootstrap.js';
import type { AneurysmEvaluation, AneurysmScore, CaseResult, SizeBand } from './evaluation.js';

const bandEdgesMm = [0, 3, 5, 7, 10];

function bandsOf(scores: readonly AneurysmScore[]): SizeBand[] {
  const all = scores.flatMap(({ spheres, lesions }) =>
    // Rounded, or a diameter on an edge could fall to either side.
    spheres.map(({ radiusMm }, i) => ({ diameterMm: Number((2 * radiusMm).toFixed(6)), ...lesions[i] })),
  );
  return bandEdgesMm.map((fromMm, i) => {
    const toMm = bandEdgesMm[i + 1] ?? Infinity;
    const within = all.filter(({ diameterMm }) => diameterMm >= fromMm && diameterMm < toMm);
    const found = within.filter(({ score }) => score !== undefined).length;
    return { fromMm, toMm, lesions: within.length, found, sensitivity: found / within.length };
  });
}

/** A cohort's rates with their intervals, its sensitivity by size and its FROC curve. */
export function summariseAneurysms(
  cases: readonly CaseResult<AneurysmScore>[],
): Pick<AneurysmEvaluation, 'summary' | 'intervals' | 'bySize' | 'froc'> {
  const scores = cases.flatMap(({ score }) => score ?? []);
  const patients = cases.filter(({ score }) => score).map(({ patient }) => patient);
  return {
    summary: summariseMatches(scores),
    intervals: {
      pooledSensitivity: ratioInterval(
        scores.map(({ found, lesions }) => [found, lesions.length]),
        patients,
      ),
      meanSensitivity: meanInterval(
        scores.map(({ sensitivity }) => sensitivity),
        patients,
      ),
      falsePositivesPerCase: meanInterval(
        scores.map(({ missing, falsePositives }) => (missing ? NaN : falsePositives)),
        patients,
      ),
    },
    bySize: bandsOf(scores),
    froc: frocCurve(scores),
  };
}

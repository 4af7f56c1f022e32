import { frocCurve, summariseMatches } from '@tomokit/metrics-adam';
import { checkList } from '@tomokit/volume/internal';
import {
  type Patients,
  bootstrapIntervals,
  byPatient,
  meanInterval,
  proportionInterval,
  ratioInterval,
  sumOf,
} from './bootstrap.js';
import type { AneurysmScore, AneurysmSummary, CaseResult, PatientRate, SizeBand } from './evaluation.js';
import { meanOf } from './spread.js';
import { weightedFroc } from './weighted-froc.js';

const bandEdgesMm = [0, 3, 5, 7, 10];
/** From 0 to 8 false positives per case. */
const frocBudgets = Array.from({ length: 321 }, (_, i) => i / 40);

function bandsOf(scores: readonly AneurysmScore[], patients: Patients): SizeBand[] {
  return bandEdgesMm.map((fromMm, i) => {
    const toMm = bandEdgesMm[i + 1] ?? Infinity;
    const shares = scores.map(({ spheres, lesions }) => {
      const within = lesions.filter((_, k) => {
        // Rounded, or a diameter on an edge could fall to either side.
        const diameterMm = Number((2 * spheres[k].radiusMm).toFixed(6));
        return diameterMm >= fromMm && diameterMm < toMm;
      });
      return [within.filter(({ score }) => score !== undefined).length, within.length] as const;
    });
    const [found, lesions] = [0, 1].map((k) => sumOf(shares.map((share) => share[k])));
    const { mean: meanSensitivity, count: cases } = meanOf(shares.map(([hits, all]) => hits / all));
    const interval = proportionInterval(shares, patients);
    return { fromMm, toMm, lesions, found, sensitivity: found / lesions, interval, cases, meanSensitivity };
  });
}

const hasLesion = (scans: readonly AneurysmScore[]): boolean =>
  scans.some(({ lesions }) => lesions.length > 0);

/** For a healthy patient, 1 if every scan has a prediction and no false positive, else 0. NaN for others. */
export function clearedOf(scans: readonly AneurysmScore[]): number {
  return hasLesion(scans)
    ? NaN
    : Number(scans.every(({ missing, falsePositives }) => !missing && !falsePositives));
}

function rateOf(outcomes: readonly number[]): PatientRate {
  const { mean, count } = meanOf(outcomes);
  const right = outcomes.filter((outcome) => outcome === 1).length;
  const shares = outcomes.map((outcome) => [outcome, Number.isNaN(outcome) ? 0 : 1] as const);
  return { patients: count, right, rate: mean, interval: proportionInterval(shares, []) };
}

/** A cohort's rates with their intervals, its sensitivity by size and its FROC curve. */
export function summariseAneurysms(cases: readonly CaseResult<AneurysmScore>[]): AneurysmSummary {
  checkList(cases, 'the cases');
  const scores = cases.flatMap(({ score }) => score ?? []);
  const patients = cases.filter(({ score }) => score).map(({ patient }) => patient);
  const people = byPatient(scores, (_, i) => patients[i]);
  // No bootstrap sample has more false positives per case than the worst case, so the band is flat beyond.
  const worst = scores.reduce((most, { falsePositives }) => Math.max(most, falsePositives), 0);
  const frocOf = weightedFroc(
    people,
    frocBudgets.filter((budget) => budget <= worst),
  );
  const [areaInterval, ...band] = bootstrapIntervals(people.length, (times) => {
    const { area, sensitivities } = frocOf(times);
    return [area, ...sensitivities];
  });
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
      frocArea: areaInterval,
    },
    perPatient: {
      sensitivity: rateOf(
        people.map((own) => (hasLesion(own) ? Number(own.some(({ found }) => found)) : NaN)),
      ),
      specificity: rateOf(people.map(clearedOf)),
    },
    bySize: bandsOf(scores, patients),
    froc: frocCurve(scores),
    frocArea: frocOf(people.map(() => 1)).area,
    frocBand: frocBudgets.map((budget, i) => ({
      falsePositivesPerCase: budget,
      interval: band[i] ?? band.at(-1),
    })),
  };
}

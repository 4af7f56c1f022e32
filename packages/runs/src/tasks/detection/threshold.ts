import { type AneurysmRecipe, sweepThresholds } from '@tomokit/aneurysm-detection';
import {
  type AneurysmEvaluation,
  type AneurysmScore,
  candidateThresholds,
  chooseThreshold,
  scoresAtOthersThreshold,
  summariseAneurysms,
  thresholdPoints,
} from '@tomokit/experiments';
import { sweepCases } from '@tomokit/experiments/node';
import { measure } from '@tomokit/report';
import { progressOf } from '../../listeners.js';
import { type Plan, testCases } from '../../study/plan.js';
import type { ThresholdChoice } from '../../study/studying.js';

/** Chooses the ensemble's threshold by sweeping over the out-of-fold probabilities. */
export async function chooseEnsembleThreshold(
  plan: Plan,
  evaluation: AneurysmEvaluation,
  maxFalsePositives = 0.5,
): Promise<ThresholdChoice> {
  const [{ recipe, predictions }] = plan.arms;
  const { threshold: usual, processing } = recipe as AneurysmRecipe;
  const cases = testCases(plan);
  const sweep = await sweepCases(cases, predictions, {
    ...progressOf(plan.options),
    thresholds: candidateThresholds(usual),
    detect: (probability, thresholds) =>
      sweepThresholds(probability, { thresholds, minVolumeMm3: processing.minVolumeMm3 }),
  });
  const budget = { maxFalsePositives, usual };
  const chosen = chooseThreshold(sweep, budget);
  const points = thresholdPoints(sweep);

  function rowOf(origin: string, threshold: string, scores: readonly AneurysmScore[]) {
    const { summary, intervals } = summariseAneurysms(
      evaluation.cases.map((one, i) => ({ ...one, score: scores[i] })),
    );
    const rates = (['pooledSensitivity', 'meanSensitivity', 'falsePositivesPerCase'] as const).map((rate) =>
      measure(summary[rate], 3, { interval: intervals[rate] }),
    );
    return [origin, threshold, `${summary.found} of ${summary.lesions}`, ...rates];
  }
  const rowAt = (origin: string, threshold: number) =>
    rowOf(
      origin,
      String(threshold),
      sweep.scores.map((each) => each[sweep.thresholds.indexOf(threshold)]),
    );
  const foldOfCase = cases.map(({ name }) => plan.split.get(name));
  const headings = [
    'Threshold',
    'Found',
    'Pooled sensitivity',
    'Mean sensitivity',
    'False positives per case',
  ];
  const table = {
    name: 'threshold-choice',
    title: `Thresholds, for at most ${maxFalsePositives} false positives per case`,
    note:
      "The model file's threshold was chosen on these same out-of-fold results, so the figures at it are optimistic. " +
      "Report the first two rows: in neither has a case a say in its own threshold. Each case was seen by one fold's " +
      'network, while the model file averages them all, so check its rates on new cases. Brackets hold 95% intervals.',
    rows: [
      ['Chosen', ...headings],
      rowAt('by the recipe, beforehand', usual),
      ...(plan.folds.length > 1
        ? [rowOf('on the other folds', 'one a fold', scoresAtOthersThreshold(sweep, foldOfCase, budget))]
        : []),
      ...(chosen ? [rowAt('on these same results, for the model file', chosen.threshold)] : []),
    ],
  };
  return { maxFalsePositives, chosen, points, table };
}

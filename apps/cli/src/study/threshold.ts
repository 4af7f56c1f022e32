import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import type { AneurysmEvaluation, AneurysmScore, ThresholdPoint } from '@tomokit/experiments';
import type { ResultTable } from '@tomokit/report';
import type { TaskOptions } from '@tomokit/volume';
import { type Plan, testCases } from './plan.js';

export interface ThresholdChoice {
  /** Absent if no threshold meets the budget. */
  readonly chosen?: ThresholdPoint;
  readonly points: ThresholdPoint[];
  /** The rates at the recipe's threshold, the other folds' and the chosen one. */
  readonly table: ResultTable;
}

/** Thresholds the out-of-fold probabilities anew, to choose the ensemble's threshold. */
export async function chooseEnsembleThreshold(
  plan: Plan,
  evaluation: AneurysmEvaluation,
  maxFalsePositives: number,
  task: TaskOptions,
): Promise<ThresholdChoice> {
  const { sweepThresholds } = await import('@tomokit/aneurysm-detection');
  const experiments = await import('@tomokit/experiments');
  const { sweepCases } = await import('@tomokit/experiments/node');
  const { measure } = await import('@tomokit/report');
  const [{ recipe, predictions }] = plan.arms;
  const { threshold: usual, processing } = recipe as AneurysmRecipe;
  const cases = testCases(plan);
  const sweep = await sweepCases(cases, predictions, {
    ...task,
    thresholds: experiments.candidateThresholds(usual),
    detect: (probability, thresholds) =>
      sweepThresholds(probability, { thresholds, minVolumeMm3: processing.minVolumeMm3 }),
  });
  const budget = { maxFalsePositives, usual };
  const chosen = experiments.chooseThreshold(sweep, budget);
  const points = experiments.thresholdPoints(sweep);

  function rowOf(origin: string, threshold: string, scores: readonly AneurysmScore[]) {
    const { summary, intervals } = experiments.summariseAneurysms(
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
        ? [
            rowOf(
              'on the other folds',
              'one a fold',
              experiments.scoresAtOthersThreshold(sweep, foldOfCase, budget),
            ),
          ]
        : []),
      ...(chosen ? [rowAt('on these same results, for the model file', chosen.threshold)] : []),
    ],
  };
  return { chosen, points, table };
}

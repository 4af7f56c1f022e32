import type { Evaluation } from '@tomokit/experiments';
import { reportingOf } from './tasks/index.js';

/** Sentences that say how the metrics were computed, to be shown and saved with them. */
export function policyOf(evaluation: Evaluation): string[] {
  return reportingOf(evaluation).policy(evaluation, [
    'A case without a reference is unread, and is not scored.',
    'Intervals are the middle 95% of 2000 bootstrap samples of the patients. With few patients, or none that differ, they are too narrow.',
  ]);
}

/** Warnings that the metrics may mislead, such as when the model was trained on the scored cases. */
export function cautionsOf(evaluation: Evaluation): string[] {
  const trained = evaluation.cases.filter(({ trainedOn }) => trainedOn).length;
  const own = evaluation.cases.filter(({ findings }) =>
    findings.some(({ code }) => code === 'own-reference'),
  );
  return [
    trained > 0 && `The model was trained on ${trained} of these cases, so the figures flatter it.`,
    own.length > 0 &&
      'The predictions are the reference files themselves, so the figures say nothing of a model.',
    reportingOf(evaluation).caution?.(evaluation),
  ].flatMap((line) => line || []);
}

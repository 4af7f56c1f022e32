import type { Evaluation } from '@tomokit/experiments';
import { frocAreaDefinition } from './tables/aneurysm-tables.js';

const hitRules = {
  official:
    "Hit rule: official (ADAM challenge). A detection hits an aneurysm if it lies within the aneurysm's radius of its centre.",
  component:
    'Hit rule: component (Assis et al.). A detection hits an aneurysm if it lies in its connected component of the reference mask.',
};

/** How the figures were made, in sentences that travel with them. */
export function policyOf(evaluation: Evaluation): string[] {
  const shared = [
    'A case without a reference is unread, and is not scored.',
    'Intervals are the middle 95% of 2000 bootstrap samples of the patients. With few patients, or none that differ, they are too narrow.',
  ];
  if (evaluation.task === 'aneurysm') {
    return [
      hitRules[evaluation.rule],
      'Further hits on one aneurysm are not false positives. Healthy cases count for false positives, and have no sensitivity.',
      'If a prediction is missing, its aneurysms are missed, and the case does not lower the rate of false positives.',
      'The FROC curve covers the listed detections only, so it ends at the threshold that they were made with.',
      frocAreaDefinition,
      'Per-patient sensitivity: of the patients with an aneurysm, those in whom one was found. Specificity: of the others, those with a prediction for every scan and no false positive.',
      'Treated and uncertain aneurysms are not counted, and a detection inside one is not a false positive.',
      ...(evaluation.threshold === undefined
        ? []
        : [`Detections that score under ${evaluation.threshold} were dropped.`]),
      ...shared,
      'A per-patient rate or a sensitivity by size of 0 or 1 has the exact binomial interval over its patients instead.',
    ];
  }
  return [
    `Surface Dice is weighted by area, at a tolerance of ${evaluation.toleranceMm} mm. HD95 is between border voxels, Hausdorff between filled masks.`,
    "An organ that only one side has scores 0, with the scan's diagonal as its distances. A missing prediction misses every organ.",
    'An organ that neither side has is left out of the means. "All organs" is the mean within each case, then over the cases.',
    'Voxels with the ignore label count for neither side, and an organ that was not outlined in a case is not scored there.',
    ...shared,
  ];
}

/** What a reader must know before trusting the figures. */
export function cautionsOf(evaluation: Evaluation): string[] {
  const trained = evaluation.cases.filter(({ trainedOn }) => trainedOn).length;
  const own = evaluation.cases.filter(({ findings }) =>
    findings.some(({ code }) => code === 'own-reference'),
  );
  const scores =
    evaluation.task === 'aneurysm' ? evaluation.cases.flatMap(({ score }) => score?.detections ?? []) : [];
  return [
    trained > 0 && `The model was trained on ${trained} of these cases, so the figures flatter it.`,
    own.length > 0 &&
      'The predictions are the reference files themselves, so the figures say nothing of a model.',
    scores.length > 0 &&
      scores.every(({ score }) => score === 1) &&
      'The detections have no scores to rank them by, so the FROC curve is one point and its area says little.',
  ].flatMap((line) => line || []);
}

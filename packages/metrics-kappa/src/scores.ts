import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { Confusion } from './confusion.js';

/** The confusion counts of one class against all the others. */
export interface BinaryCounts {
  readonly truePositives: number;
  readonly falsePositives: number;
  readonly falseNegatives: number;
  readonly trueNegatives: number;
}

function checkConfusion(confusion: Confusion): void {
  if (confusion?.counts === undefined)
    throw wrongArgument(confusion, 'the confusion', 'the result of countConfusion(reference, prediction)');
}

function totals({ classes, counts }: Confusion): {
  reference: Float64Array;
  prediction: Float64Array;
  all: number;
} {
  const reference = new Float64Array(classes);
  const prediction = new Float64Array(classes);
  let all = 0;
  for (let row = 0; row < classes; row++)
    for (let column = 0; column < classes; column++) {
      const count = counts[row * classes + column];
      reference[row] += count;
      prediction[column] += count;
      all += count;
    }
  return { reference, prediction, all };
}

function onlyLabel(confusion: Confusion): number {
  const { reference, prediction } = totals(confusion);
  const [label = 1, other] = [...reference.keys()].filter((k) => k > 0 && reference[k] + prediction[k] > 0);
  if (other === undefined) return label;
  const message = `there are several labels, such as ${label} and ${other}: name one, as in dice(confusion, ${label})`;
  throw new TomokitError('bad-argument', message);
}

/**
 * The true and false positives and negatives of `label` against the rest. `label` may be left out if only one
 * non-zero label occurs. A label past the last class counts as absent from both sides.
 */
export function binaryCounts(confusion: Confusion, label?: number): BinaryCounts {
  checkConfusion(confusion);
  label ??= onlyLabel(confusion);
  if (!Number.isInteger(label) || label < 0) {
    throw new TomokitError('bad-argument', `a label is a whole number from 0 up, not ${label}`);
  }
  const { reference, prediction, all } = totals(confusion);
  if (label >= confusion.classes) {
    return { truePositives: 0, falsePositives: 0, falseNegatives: 0, trueNegatives: all };
  }
  const truePositives = confusion.counts[label * confusion.classes + label];
  const falsePositives = prediction[label] - truePositives;
  const falseNegatives = reference[label] - truePositives;
  return {
    truePositives,
    falsePositives,
    falseNegatives,
    trueNegatives: all - reference[label] - falsePositives,
  };
}

/** Dice of `label`, by default the only non-zero one. 0 if only one side has it, NaN if neither does. */
export function dice(confusion: Confusion, label?: number): number {
  const { truePositives, falsePositives, falseNegatives } = binaryCounts(confusion, label);
  return (2 * truePositives) / (2 * truePositives + falsePositives + falseNegatives);
}

function againstRest(confusion: Confusion, label: number): Confusion {
  const { trueNegatives, falsePositives, falseNegatives, truePositives } = binaryCounts(confusion, label);
  return {
    classes: 2,
    counts: Float64Array.of(trueNegatives, falsePositives, falseNegatives, truePositives),
  };
}

/**
 * Cohen's kappa over all classes, or of `label` against the rest.
 * NaN when both sides hold one and the same class, as chance then explains everything.
 */
export function cohenKappa(confusion: Confusion, label?: number): number {
  checkConfusion(confusion);
  if (label !== undefined) return cohenKappa(againstRest(confusion, label));
  const { reference, prediction, all } = totals(confusion);
  // In a nearly empty scan, agreement rounds to 1, so count the disagreements instead.
  let observed = 0;
  let byChance = 0;
  for (let k = 0; k < confusion.classes; k++) {
    observed += reference[k] - confusion.counts[k * confusion.classes + k];
    byChance += reference[k] * ((all - prediction[k]) / all);
  }
  return 1 - observed / byChance;
}

import { cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import type { PartialLabels } from '@tomokit/training';

/** The scores on a training batch, before the step's update. They are not validation scores. */
export interface SegmentationScores {
  /** The mean of `organDice`; null if that is empty. */
  readonly dice: number | null;
  /** The Dice of each foreground label that the batch holds, by name. */
  readonly organDice: Record<string, number>;
  /** Cohen's kappa over all classes; null if both sides hold one class only. */
  readonly kappa: number | null;
}

export function bestClass(logits: Float32Array, start: number, classes: number): number {
  let best = 0;
  for (let k = 1; k < classes; k++) if (logits[start + k] > logits[start + best]) best = k;
  return best;
}

export function scoreLogits(
  logits: Float32Array,
  labels: Int32Array,
  names: readonly string[],
  { ignore, unlabelled = [] }: PartialLabels,
): SegmentationScores {
  const classes = names.length;
  const [truth, predicted] = [new Uint8Array(labels.length), new Uint8Array(labels.length)];
  let counted = 0;
  for (let n = 0; n < labels.length; n++) {
    if (labels[n] === ignore) continue;
    const label = bestClass(logits, n * classes, classes);
    truth[counted] = labels[n];
    predicted[counted++] = unlabelled.includes(label) ? 0 : label;
  }
  const confusion = countConfusion(truth.subarray(0, counted), predicted.subarray(0, counted), { classes });
  const scores = names
    .map((name, label) => [name, dice(confusion, label)] as const)
    .filter((_, label) => label > 0 && truth.includes(label));
  const total = scores.reduce((sum, [, score]) => sum + score, 0);
  const kappa = cohenKappa(confusion);
  return {
    dice: scores.length > 0 ? total / scores.length : null,
    organDice: Object.fromEntries(scores),
    kappa: Number.isNaN(kappa) ? null : kappa,
  };
}

// Confidence in a predicted organ. It grows with training, so it is relative to the model's usual value.
import { bestClass } from '@tomokit/segmentation/internal';
import { percentiles } from '@tomokit/volume';
import type { PartJudge } from '../islands.js';
import { type LogitSource } from '../labelling.js';
import type { ImplicitPreprocessing, ImplicitPreset } from './settings.js';

/** By label name: the `confidenceOf` an organ in the training scans. */
export type UsualConfidence = Readonly<Record<string, number>>;

export const patchesToMeasure = 64;
/** Shares of the usual confidence. If at least one component is sure, the others need only be likely. */
const [sureShare, likelyShare] = [0.65, 0.35];
/** A pancreas varies so much that the network is seldom sure of a new one. */
const likelyPancreasShare = 0.2;
/**
 * A component that is not sure needs this share of the confidence of the organ's best one. After a
 * nephrectomy, gut or muscle would otherwise pass for the second kidney.
 */
const shareOfSurest = 0.5;

/** The log-odds of one class against all others, in the row of logits at `start`. */
export function logOdds(logits: Float32Array, start: number, classes: number, label: number): number {
  let sum = 0;
  for (let k = 0; k < classes; k++)
    if (k !== label) sum += Math.exp(logits[start + k] - logits[start + label]);
  return -Math.log(Math.max(sum, Number.MIN_VALUE));
}

/** The 90th percentile of the log-odds at an organ's voxels. Those at its surface are always low. */
export const confidenceOf = (odds: readonly number[]): number =>
  percentiles(Float64Array.from(odds), [90])[0];

export const judgeParts =
  (names: readonly string[], usual: UsualConfidence, source: LogitSource): PartJudge =>
  async (label, samples) => {
    const [name, classes] = [names[label], names.length];
    if (!Object.hasOwn(usual, name)) return samples.map(() => 'sure');
    const shares: number[] = [];
    for (const voxels of samples) {
      const logits = await source(voxels);
      shares.push(
        confidenceOf(Array.from(voxels, (_, n) => logOdds(logits, n * classes, classes, label))) /
          usual[name],
      );
    }
    const least = Math.max(
      name === 'pancreas' ? likelyPancreasShare : likelyShare,
      shareOfSurest * Math.max(...shares),
    );
    return shares.map((share) => (share >= sureShare ? 'sure' : share >= least ? 'likely' : 'unlikely'));
  };

/** Adds each organ's usual confidence, measured on training patches. An organ never found gets none. */
export async function withUsualConfidence(
  preset: ImplicitPreset,
  predict: (patch: number) => Promise<{ labels: Int32Array; logits: Float32Array }>,
): Promise<ImplicitPreprocessing> {
  const { labels: names, training } = preset;
  // When fine-tuning, the starting model's confidence no longer applies.
  const preprocessing = { ...preset.preprocessing };
  delete preprocessing.confidence;
  if (!training.absence) return preprocessing;
  const classes = names.length;
  const odds = names.map((): number[] => []);
  for (let patch = 1; patch <= patchesToMeasure; patch++) {
    const { labels, logits } = await predict(patch);
    labels.forEach((label, n) => {
      if (label > 0 && label === bestClass(logits, n * classes, classes))
        odds[label].push(logOdds(logits, n * classes, classes, label));
    });
  }
  const rounded = odds.map((own) => (own.length > 0 ? Number(confidenceOf(own).toFixed(2)) : 0));
  const entries = names
    .map((name, label) => [name, rounded[label]] as const)
    .filter(([, value]) => value > 0);
  return { ...preprocessing, confidence: Object.fromEntries(entries) };
}

/** An ensemble's usual confidence: the mean of its members'. Undefined if any member has none. */
export function meanConfidence(
  members: readonly (UsualConfidence | undefined)[],
): UsualConfidence | undefined {
  if (!members.every((member) => member !== undefined)) return undefined;
  const names = new Set(members.flatMap((member) => Object.keys(member)));
  const mean = (name: string): number =>
    members.reduce((sum, member) => sum + (member[name] ?? 0), 0) / members.length;
  return Object.fromEntries([...names].map((name) => [name, mean(name)]));
}

import type { ValidationScores } from '@tomokit/training';
import { allowableCodes } from '@tomokit/volume/internal';
import type { LabelledScan } from './labelled-scan.js';
import type { Labeller, LabellerOptions } from './labeller.js';

/** `inherited` lists the labels that a model filled in, not an annotator. They are not scored. */
type Reference = LabelledScan & { readonly inherited?: readonly number[] };

const mean = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** By label value. NaN where neither map has the label, or the case says nothing of it. */
function diceByLabel(
  found: Uint8Array | Uint16Array,
  reference: Reference,
  names: readonly string[],
): number[] {
  const { labels, ignore = -1, unlabelled = [], inherited = [] } = reference;
  const [sizes, shared] = [new Float64Array(names.length), new Float64Array(names.length)];
  const { data } = labels;
  for (let i = 0; i < data.length; i++) {
    const truth = data[i];
    if ((truth | found[i]) === 0 || truth === ignore) continue;
    sizes[truth]++;
    sizes[found[i]]++;
    if (truth === found[i]) shared[truth] += 2;
  }
  const isSilent = (label: number) => unlabelled.includes(names[label]) || inherited.includes(label);
  return names.map((_, label) => (label === 0 || isSilent(label) ? NaN : shared[label] / sizes[label]));
}

/** Each label's Dice on the scans' own voxels, averaged over the cases; and the mean of those. */
export async function scoreLabeller(
  labeller: Labeller,
  cases: Iterable<Reference>,
  { labels: names }: { readonly labels: readonly string[] },
  options: LabellerOptions,
): Promise<ValidationScores> {
  const rows: number[][] = [];
  for (const reference of cases) {
    // Score even a scan that the model would normally refuse: leaving it out would inflate the score.
    const { labels } = await labeller.label(reference.scan, { ...options, allow: allowableCodes });
    rows.push(diceByLabel(labels.data, reference, names));
  }
  const means = names
    .map((name, label) => [name, mean(rows.map((row) => row[label]).filter(Number.isFinite))] as const)
    .filter(([, dice]) => Number.isFinite(dice));
  const dice = means.length > 0 ? mean(means.map(([, one]) => one)) : null;
  return { score: dice ?? 1, dice, labelDice: Object.fromEntries(means) };
}

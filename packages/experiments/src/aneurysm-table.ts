import { type Confusion, binaryCounts, cohenKappa, dice } from '@tomokit/metrics-kappa';
import type { Figure } from './ablation-table.js';
import type { AneurysmEvaluation } from './evaluation.js';

/** One case's confusion matrices on the paper's patches: one for the patches, and one per patch of voxels. */
export interface PatchScore {
  readonly patches: Confusion;
  readonly voxels: readonly Confusion[];
}

/** Sums confusion matrices. The counts are NaN if any matrix is missing. */
function pooled(confusions: readonly (Confusion | undefined)[]): Confusion {
  const cell = (i: number) => confusions.reduce((sum, each) => sum + (each?.counts[i] ?? NaN), 0);
  return { classes: 2, counts: Float64Array.from([0, 1, 2, 3], cell) };
}

/** The columns of Table 1 of Assis et al.: Dice and kappa on the validation cases, the rest on the test cases. */
export function aneurysmFigures(
  { cases, summary }: AneurysmEvaluation,
  validation: readonly string[],
  scores: ReadonlyMap<string, PatchScore>,
): Figure[] {
  const voxels = pooled(
    validation.flatMap<Confusion | undefined>((name) => scores.get(name)?.voxels ?? [undefined]),
  );
  const patches = binaryCounts(pooled(cases.map(({ name }) => scores.get(name)?.patches)));
  return [
    { key: 'dice', heading: 'Dice', digits: 3, value: dice(voxels) },
    { key: 'kappa', heading: 'κ', digits: 3, value: cohenKappa(voxels) },
    { key: 'sensitivity', heading: 'Sensitivity', digits: 3, value: summary.meanSensitivity },
    { key: 'false_positives_per_case', heading: 'FP/case', digits: 3, value: summary.falsePositivesPerCase },
    { key: 'patch_tp', heading: 'TP', digits: 0, value: patches.truePositives },
    { key: 'patch_fp', heading: 'FP', digits: 0, value: patches.falsePositives },
    { key: 'patch_fn', heading: 'FN', digits: 0, value: patches.falseNegatives },
    { key: 'patch_tn', heading: 'TN', digits: 0, value: patches.trueNegatives },
  ];
}

import {
  type AneurysmRecipe,
  aneurysmAblation,
  aneurysmPresets,
  paperNegatives,
} from '@tomokit/aneurysm-detection';
import { type AneurysmEvaluation, aneurysmFigures, spreadOf } from '@tomokit/experiments';
import { scorePatches } from '@tomokit/experiments/node';
import { measure } from '@tomokit/report';
import { progressOf } from '../../listeners.js';
import { casesNamed, testCases } from '../../study/plan.js';
import type { Studying } from '../../study/studying.js';
import { chooseEnsembleThreshold } from './threshold.js';

export const studying: Studying<AneurysmEvaluation> = {
  foldCells({ summary, cases }) {
    const radii = cases.flatMap(({ score }) => score?.spheres.map(({ radiusMm }) => radiusMm) ?? []);
    return {
      Aneurysms: summary.lesions,
      'Mean diameter (mm)': measure(2 * spreadOf(radii).mean, 2),
      Found: summary.found,
      'False positives': summary.falsePositives,
    };
  },
  chooseThreshold: chooseEnsembleThreshold,
  variants: ({ preset, config }) =>
    aneurysmAblation(aneurysmPresets.default).map(({ name, description }, i) => {
      const vary = (base: object) => aneurysmAblation(base as AneurysmRecipe)[i].recipe;
      return { name, description, choice: { preset, config, ...(name !== 'base' && { vary }) } };
    }),
  async figures(plan, sources, evaluations) {
    await plan.options.startBackend?.();
    const [{ validation }] = plan.folds;
    const test = testCases(plan).map(({ name }) => name);
    const scores = await scorePatches(
      casesNamed(plan, [...validation, ...test]),
      sources.map(({ folder, arm }) => ({
        folder,
        threshold: (arm?.recipe as AneurysmRecipe | undefined)?.threshold ?? 0.5,
      })),
      { ...progressOf(plan.options), negativesOf: paperNegatives },
    );
    const [part, names] = validation.length > 0 ? ['validation', validation] : ['test', test];
    return {
      figures: evaluations.map((evaluation, i) => aneurysmFigures(evaluation, names, scores[i])),
      note:
        `Dice and κ pool the voxels of 19 mm patches of the ${part} cases: one on each ` +
        'aneurysm, and up to 200 negatives a scan. Sensitivity is the mean over the test cases, by the official rule. ' +
        'TP, FP, FN and TN count such patches of the test cases. Each threshold was set beforehand: 0.5, except for base.',
    };
  },
};

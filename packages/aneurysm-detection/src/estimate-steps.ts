import type { AneurysmRecipe } from './recipe.js';

/** How many cases a cohort has, and how many aneurysms they hold. */
export interface CohortSize {
  readonly cases: number;
  readonly aneurysms: number;
}

/** The length of a run on a cohort, from that on a `few` of its cases: only preparing a scan counts its negatives. */
export function estimateAneurysmSteps(
  { sampling: { positiveCopies }, training: { duration, durationUnit, batchSize } }: AneurysmRecipe,
  { cases, aneurysms }: CohortSize,
  few: CohortSize & { readonly steps: number },
): number {
  if (durationUnit === 'steps' || cases === few.cases) return few.steps;
  const negativesEach = ((few.steps / duration) * batchSize - positiveCopies * few.aneurysms) / few.cases;
  return duration * Math.ceil((positiveCopies * aneurysms + negativesEach * cases) / batchSize);
}

import type { AneurysmRecipe } from './recipe.js';

/** How many cases a cohort has, and how many aneurysms they hold. */
export interface CohortSize {
  readonly cases: number;
  readonly aneurysms: number;
}

/**
 * Estimates the training steps for a cohort from the steps for a `few` of its cases. The exact number depends
 * on each scan's negative patches, which are known only once the scan is prepared.
 */
export function estimateAneurysmSteps(
  { sampling: { positiveCopies }, training: { duration, durationUnit, batchSize } }: AneurysmRecipe,
  { cases, aneurysms }: CohortSize,
  few: CohortSize & { readonly steps: number },
): number {
  if (durationUnit === 'steps' || cases === few.cases) return few.steps;
  const negativesEach = ((few.steps / duration) * batchSize - positiveCopies * few.aneurysms) / few.cases;
  return duration * Math.ceil((positiveCopies * aneurysms + negativesEach * cases) / batchSize);
}

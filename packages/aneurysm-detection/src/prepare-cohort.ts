import type { ArrayCache, TrainingCase } from '@tomokit/training';
import { checkTraining, hashScan, loadCase } from '@tomokit/training/internal';
import { type Finding, type TaskOptions, TomokitError, createRandom, reportProgress } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type AnnotatedScan, type PreparedCase, prepareCase } from './prepare-case.js';
import type { AneurysmRecipe } from './recipe.js';
import { streams } from './streams.js';

/** A scan to train on. `aneurysmCases` of `@tomokit/datasets/node` gives those of a data set. */
export type AneurysmCase = TrainingCase<AnnotatedScan>;

/** How the cases are prepared, for training and its preview alike. */
export interface AneurysmCohortOptions extends TaskOptions {
  /** Default 0. */
  readonly seed?: number;
  /** Holds the prepared scans. Default: memory. `openDiskCache` of `@tomokit/training/node` gives one on disk. */
  readonly cache?: ArrayCache;
  /** Warnings about the run, and about a case. Those start with its name. */
  readonly onFinding?: (finding: Finding) => void;
}

export async function prepareCohort(
  cases: readonly AneurysmCase[],
  recipe: AneurysmRecipe,
  options: AneurysmCohortOptions,
  onHash?: (hash: string) => void,
): Promise<PreparedCase[]> {
  const { seed = 0, signal, cache, onFinding } = options;
  checkTraining(cases, options, 'aneurysmCases');
  const prepared: PreparedCase[] = [];
  for (const [index, source] of cases.entries()) {
    await reportProgress(options, { stage: 'preparing cases', done: index, total: cases.length });
    const random = createRandom(seed, streams.centres, index);
    const ready = await aboutFile(source.name, async () => {
      const annotated = await loadCase(source);
      const ready = await prepareCase(annotated, recipe, { random, signal, cache });
      onHash?.(source.scanHash ?? (await hashScan(annotated.scan, options)));
      return ready;
    });
    for (const finding of ready.findings)
      onFinding?.({ ...finding, message: `${source.name}: ${finding.message}` });
    prepared.push(ready);
  }
  if (!prepared.some(({ aneurysms }) => aneurysms.length > 0)) {
    throw new TomokitError('bad-input', 'no training case has an aneurysm, so there is nothing to learn');
  }
  await reportProgress(options, { stage: 'preparing cases', done: cases.length, total: cases.length });
  return prepared;
}

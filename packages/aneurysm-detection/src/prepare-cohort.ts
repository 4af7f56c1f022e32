import type { ArrayCache } from '@tomokit/training';
import { type Finding, type TaskOptions, TomokitError, createRandom, reportProgress } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type AnnotatedScan, type PreparedCase, prepareCase } from './prepare-case.js';
import type { AneurysmRecipe } from './recipe.js';
import { streams } from './streams.js';

export interface AneurysmCase {
  /** Used in errors and findings; it is not stored in the model. */
  readonly name: string;
  /** Called once. The scan is then let go, and a compact copy put in the cache. */
  load(): AnnotatedScan | Promise<AnnotatedScan>;
}

export interface CohortOptions extends TaskOptions {
  readonly seed?: number;
  /** Holds the prepared scans. Default: memory. `openDiskCache` of `@tomokit/training/node` gives one on disk. */
  readonly cache?: ArrayCache;
  /** Warnings about a case. Their message starts with its name. */
  readonly onFinding?: (finding: Finding) => void;
}

export async function prepareCohort(
  cases: readonly AneurysmCase[],
  recipe: AneurysmRecipe,
  options: CohortOptions,
): Promise<PreparedCase[]> {
  const { seed = 0, signal, cache, onFinding } = options;
  const prepared: PreparedCase[] = [];
  for (const [index, source] of cases.entries()) {
    await reportProgress(options, { stage: 'preparing cases', done: index, total: cases.length });
    const random = createRandom(seed, streams.centres, index);
    const ready = await aboutFile(source.name, async () =>
      prepareCase(await source.load(), recipe, { random, signal, cache }),
    );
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

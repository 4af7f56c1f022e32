import { type ArrayCache, memoryCache } from '@tomokit/training';
import {
  type Finding,
  type TaskOptions,
  TomokitError,
  aboutFile,
  createRandom,
  reportProgress,
} from '@tomokit/volume';
import { type LabelledScan, type PreparedCase, prepareCase } from './prepare-case.js';
import type { OrganPreset, TrainedOn } from './settings.js';
import { describeCohort } from './trained-on.js';

export interface OrganCase {
  readonly name: string;
  /** Called once, before the first step. Its result is not kept. */
  load(): Promise<LabelledScan>;
}

export interface CohortOptions extends TaskOptions {
  /** Where prepared cases are kept. By default in memory, a few megabytes each. */
  readonly cache?: ArrayCache;
  readonly onFinding?: (finding: Finding) => void;
}

/** Independent random streams of one seed. */
export const streams = { pool: 1, order: 2, sample: 3 };

export async function prepareCohort(
  cases: readonly OrganCase[],
  preset: OrganPreset,
  seed: number,
  options: CohortOptions,
): Promise<{ prepared: PreparedCase[]; trainedOn: TrainedOn }> {
  const { signal, cache = memoryCache, onFinding } = options;
  const prepared: PreparedCase[] = [];
  for (const [i, item] of cases.entries()) {
    await reportProgress(options, { stage: 'preparing cases', done: i, total: cases.length });
    const random = createRandom(seed, streams.pool, i);
    prepared.push(
      await aboutFile(item.name, async () =>
        prepareCase(await item.load(), preset, random, { signal, cache }),
      ),
    );
  }
  const learnt = new Set(prepared.flatMap(({ outlined }) => outlined));
  if (learnt.size === 0) {
    throw new TomokitError('bad-input', 'no label map outlines an organ, so there is nothing to learn');
  }
  const unseen = preset.labels.filter((_, label) => label > 0 && !learnt.has(label));
  if (unseen.length > 0) {
    const message = `no case outlines ${unseen.join(', ')}, which the model will therefore never find`;
    onFinding?.({ severity: 'warning', code: 'organ-never-outlined', message });
  }
  // Only a case with every organ tells how far apart they lie.
  const summaries = prepared.map(({ summary, outlined }) =>
    outlined.length === learnt.size ? summary : { ...summary, organSpanMm: null },
  );
  return {
    // Left unlabelled everywhere, such an organ would be free to take over the background.
    prepared: prepared.map((item) => ({
      ...item,
      unlabelled: item.unlabelled.filter((label) => learnt.has(label)),
    })),
    trainedOn: describeCohort(summaries),
  };
}

import { type ArrayCache, memoryCache } from '@tomokit/training';
import { type Finding, type TaskOptions, TomokitError, createRandom, reportProgress } from '@tomokit/volume';
import { aboutFile, shuffle } from '@tomokit/volume/internal';
import { type LabelledScan, type PreparedCase, type Sample, prepareCase } from './prepare-case.js';
import type { OrganPreset } from './presets.js';
import type { TrainedOn } from './settings.js';
import { describeCohort } from './trained-on.js';

export interface OrganCase {
  readonly name: string;
  /** Called before the first step: once, or twice when a model is fine-tuned. Its result is not kept. */
  load(): Promise<LabelledScan>;
}

export interface CohortOptions extends TaskOptions {
  readonly seed?: number;
  /** Where prepared cases are kept. By default in memory, a few megabytes each. */
  readonly cache?: ArrayCache;
  readonly onFinding?: (finding: Finding) => void;
}

/** Independent random streams of one seed. */
const streams = { pool: 1, order: 2, sample: 3 };

export const epochOf = (step: number, cases: number): number => Math.ceil(step / cases);

/** The number of the case that a step takes. Steps count from 1. */
export function caseAt(step: number, cases: number, seed: number): number {
  const order = shuffle(createRandom(seed, streams.order, epochOf(step, cases)), [...Array(cases).keys()]);
  return order[(step - 1) % cases];
}

export const sampleAt = (step: number, { draw }: PreparedCase, seed: number): Sample =>
  draw(createRandom(seed, streams.sample, step));

export function loadAndPrepare(
  cases: readonly OrganCase[],
  index: number,
  preset: OrganPreset,
  { seed = 0, signal, cache = memoryCache }: CohortOptions,
): Promise<PreparedCase> {
  const random = createRandom(seed, streams.pool, index);
  return aboutFile(cases[index].name, async () =>
    prepareCase(await cases[index].load(), preset, random, { signal, cache }),
  );
}

/** The label values that any case outlines. */
export function outlinedAnywhere(cases: readonly Pick<PreparedCase, 'outlined'>[]): Set<number> {
  const labels = new Set(cases.flatMap(({ outlined }) => outlined));
  if (labels.size > 0) return labels;
  throw new TomokitError('bad-input', 'no label map outlines an organ, so there is nothing to learn');
}

export async function prepareCohort(
  cases: readonly OrganCase[],
  preset: OrganPreset,
  options: CohortOptions,
): Promise<{ prepared: PreparedCase[]; trainedOn: TrainedOn }> {
  const prepared: PreparedCase[] = [];
  for (const i of cases.keys()) {
    await reportProgress(options, { stage: 'preparing cases', done: i, total: cases.length });
    prepared.push(await loadAndPrepare(cases, i, preset, options));
  }
  const learnt = outlinedAnywhere(prepared);
  const unseen = preset.labels.filter((_, label) => label > 0 && !learnt.has(label));
  if (unseen.length > 0) {
    const message = `no case outlines ${unseen.join(', ')}, which the model will therefore never find`;
    options.onFinding?.({ severity: 'warning', code: 'organ-never-outlined', message });
  }
  const hidden = [...learnt].filter((label) =>
    prepared.every(({ outlined, clamped }) => !outlined.includes(label) || clamped?.includes(label)),
  );
  if (hidden.length > 0) {
    const message = `most of ${hidden.map((label) => preset.labels[label]).join(', ')} lies beyond the intensities that the network sees: widen preprocessing.clamp`;
    options.onFinding?.({ severity: 'warning', code: 'beyond-clamp', message });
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

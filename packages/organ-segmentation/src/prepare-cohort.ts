import { type ArrayCache, type TrainingCase, memoryCache } from '@tomokit/training';
import { hashScan, loadCase } from '@tomokit/training/internal';
import { type Finding, type TaskOptions, TomokitError, createRandom, reportProgress } from '@tomokit/volume';
import { aboutFile, shuffle } from '@tomokit/volume/internal';
import { type LabelledScan, type PreparedCase, type Sample, prepareCase } from './prepare-case.js';
import type { OrganPreset } from './presets.js';
import type { TrainedOn } from './settings.js';
import { describeCohort } from './trained-on.js';

/** A scan to train on. `organCases` of `@tomokit/datasets/node` gives those of a data set. */
export interface OrganCase extends TrainingCase<LabelledScan> {
  /** The name of each value of its map, from 0, the background. It stands in for the option `labels`. */
  readonly names?: readonly string[];
}

/** How the cases are prepared, for training and its preview alike. */
export interface OrganCohortOptions extends TaskOptions {
  /** Default 0. */
  readonly seed?: number;
  /** Where prepared cases are kept. By default in memory, a few megabytes each. */
  readonly cache?: ArrayCache;
  /** Warnings and notes about the cohort and the run. */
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
  { seed = 0, signal, cache = memoryCache }: OrganCohortOptions,
  onHash?: (hash: string) => void,
): Promise<PreparedCase> {
  const random = createRandom(seed, streams.pool, index);
  return aboutFile(cases[index].name, async () => {
    const labelled = await loadCase(cases[index]);
    const ready = await prepareCase(labelled, preset, random, { signal, cache });
    onHash?.(cases[index].scanHash ?? (await hashScan(labelled.scan, { signal })));
    return ready;
  });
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
  options: OrganCohortOptions,
): Promise<{ prepared: PreparedCase[]; trainedOn: TrainedOn; hashes: string[] }> {
  const hashes: string[] = [];
  const prepared: PreparedCase[] = [];
  for (const i of cases.keys()) {
    await reportProgress(options, { stage: 'preparing cases', done: i, total: cases.length });
    prepared.push(await loadAndPrepare(cases, i, preset, options, (hash) => hashes.push(hash)));
  }
  await reportProgress(options, { stage: 'preparing cases', done: cases.length, total: cases.length });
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
    hashes,
  };
}

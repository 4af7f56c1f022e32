import { batch, computed, signal } from '@preact/signals';
import type { Detection } from '@tomokit/annotations';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import type { Finding, WorldPoint } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { latestOnly } from '../workers/threads.js';
import { showError } from './alert.js';
import { jumpToLesion, stepped } from './view.js';

interface Described {
  /** Which model gave it, and how. */
  readonly origin: string;
  readonly findings: readonly Finding[];
}

export interface Search extends Described {
  readonly task: 'aneurysm';
  readonly detections: readonly Detection[];
  /** The threshold that gave `detections`. */
  readonly threshold: number;
  readonly defaultThreshold: number;
  readonly leastThreshold: number;
  /** The detections at another threshold, without running the network again. */
  readonly at: (threshold: number) => Promise<readonly Detection[]>;
}

export interface Labelling extends Described {
  readonly task: 'organs';
  readonly volumes: readonly OrganVolume[];
  readonly hasReference?: boolean;
  /** A point within each label. */
  readonly places: ReadonlyMap<number, WorldPoint>;
}

export const trainedOnFinding = warning(
  'trained-on',
  'the model was trained on this scan, so it will do worse on others',
);

export const result = signal<Search | Labelling>();
/** Changes with each new result but not with its threshold, so it tells when to fetch pictures again. */
export const resultCount = signal(0);
export const detections = computed(() => (result.value?.task === 'aneurysm' ? result.value.detections : []));
/** An index into `detections`. */
export const chosenDetection = signal<number>();
/** Where the slider is, which the detections follow. */
export const askedThreshold = signal(0);

export function showResult(found: Search | Labelling | undefined): void {
  batch(() => {
    result.value = found;
    resultCount.value++;
    chosenDetection.value = undefined;
    if (found?.task === 'aneurysm') askedThreshold.value = found.threshold;
  });
}

/** A new queue for each result, since the worker of an earlier one may never answer. */
const rethreshold = computed(() => {
  const count = resultCount.value;
  return latestOnly(async (threshold: number) => {
    const search = result.peek() as Search;
    const found = await search.at(threshold).catch(showError);
    if (!found || resultCount.peek() !== count) return;
    batch(() => {
      result.value = { ...search, threshold, detections: found };
      chosenDetection.value = undefined;
    });
  });
});

export function setThreshold(threshold: number): void {
  askedThreshold.value = threshold;
  rethreshold.value(threshold);
}

export function chooseDetection(index: number): void {
  const { centre, sizeMm } = detections.value[index];
  chosenDetection.value = index;
  jumpToLesion(centre, sizeMm);
}

export function stepDetection(steps: number): void {
  const { length } = detections.value;
  if (length > 0) chooseDetection(stepped(chosenDetection.value, steps, length));
}

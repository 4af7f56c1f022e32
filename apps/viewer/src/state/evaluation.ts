import { computed, signal } from '@preact/signals';
import type { Evaluation } from '../cases/scores.js';
import { cases, openCase, setBookmark } from './cases.js';
import { jumpToLesion, scan, stepped } from './view.js';

export const evaluation = signal<Evaluation>();
export const stops = computed(() => evaluation.value?.stops ?? []);
/** An index into `stops`. */
export const chosenStop = signal<number>();

/** The chosen mistake, while its scan is on show. */
export const shownMistake = computed(() => {
  const stop = stops.value[chosenStop.value ?? -1];
  return stop && 'kind' in stop && stop.case === scan.value?.name ? stop : undefined;
});

export async function chooseStop(index: number): Promise<void> {
  chosenStop.value = index;
  setBookmark({ stop: index });
  const name = stops.value[index].case;
  const source = cases.value.find((one) => one.name === name);
  if (!source) throw new Error(`The scan of ${name} is not among these cases.`);
  await openCase(source);
  const mistake = shownMistake.value;
  if (mistake) jumpToLesion(mistake.centre, mistake.diameterMm);
}

export async function stepStop(steps: number): Promise<void> {
  if (stops.value.length > 0) await chooseStop(stepped(chosenStop.value, steps, stops.value.length));
}

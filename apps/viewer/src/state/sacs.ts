import { computed, effect, signal } from '@preact/signals';
import type { Detection } from '@tomokit/annotations';
import type { SacMeasurement } from '@tomokit/measurements';
import { showError } from './alert.js';
import { detections } from './results.js';
import { scan } from './view.js';

const measured = signal<{ of: readonly Detection[]; sacs: readonly SacMeasurement[] }>();
/** One for each detection, once they are measured. */
export const sacs = computed(() =>
  measured.value?.of === detections.value ? measured.value.sacs : undefined,
);

/** Measuring blocks the worker that makes the slices, so it waits until the threshold slider rests. */
const restMs = 250;

effect(() => {
  const [of, owner] = [detections.value, scan.value];
  if (!owner || of.length === 0) return undefined;
  const keep = (found: SacMeasurement[]): void => void (measured.value = { of, sacs: found });
  const timer = setTimeout(() => void owner.worker.keepSacs(of).then(keep, showError), restMs);
  return () => clearTimeout(timer);
});

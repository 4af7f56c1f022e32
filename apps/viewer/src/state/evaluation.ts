import { computed, signal } from '@preact/signals';
import type { Stop } from '../cases/scores.js';
import type { CaseSource } from '../cases/source.js';
import { cases, current, openCase, setBookmark } from './cases.js';
import { type OpenScan, jumpToLesion, scan, stepped } from './view.js';

/** The tasks that were scored, and their "stops": the mistakes or organ cases to step through. */
export const evaluation = signal<{ readonly tasks: readonly string[]; readonly stops: readonly Stop[] }>();
export const stops = computed(() => evaluation.value?.stops ?? []);
/** An index into `stops`. */
export const chosenStop = signal<number>();
/** The last stop whose scan was found, and that scan's `key`. */
const reached = signal<{ readonly stop: Stop; readonly key: string }>();

/** The chosen mistake, while its scan is on show. */
export const shownMistake = computed(() => {
  const { stop, key } = reached.value ?? {};
  const isShown = stop === stops.value[chosenStop.value ?? -1] && key === scan.value?.key;
  return isShown && stop && 'kind' in stop ? stop : undefined;
});

const byNames =
  'These scores are of an earlier tomokit, and do not say which scans they are of. Show them on the cases of the same names?';
let joinedByNames: unknown;

/** What the commands call each dropped DICOM folder that has been opened. */
const pseudonyms = new WeakMap<CaseSource, string>();
scan.subscribe((owner) => owner?.dicom && pseudonyms.set(current.peek()!, owner.dicom.pseudonym));

const folderOf = ({ name }: CaseSource): string => name.replace(/[^/]*$/, '');

/** The cases that may be the one that was scored, the likeliest first. */
export function candidatesOf(stop: Stop): CaseSource[] {
  if (stop.served) return cases.value.filter(({ name }) => name === stop.served?.name);
  const named = cases.value.filter(
    (one) =>
      one.name
        .replace(/ \(\d+\)$/, '')
        .split('/')
        .includes(stop.case) || pseudonyms.get(one) === stop.case,
  );
  const unopened = cases.value.filter((one) => stop.scan && one.isDicom && !pseudonyms.has(one));
  const isBeside = (one: CaseSource) => Number(current.value && folderOf(one) === folderOf(current.value));
  return [...new Set([...named.sort((a, b) => isBeside(b) - isBeside(a)), ...unopened])];
}

async function wasScored(stop: Stop, source: CaseSource, { worker }: OpenScan): Promise<boolean> {
  return stop.scan ? worker.hasId(stop.scan) : !(await source.results?.())?.isOtherScan;
}

export async function chooseStop(index: number): Promise<void> {
  chosenStop.value = index;
  setBookmark({ stop: index });
  const stop = stops.value[index];
  const sources = candidatesOf(stop);
  if (sources.length === 0)
    throw new Error(`The scan that was scored as ${stop.case} is not among these cases.`);
  if (!stop.scan && !stop.served?.isProven) {
    if (sources.length > 1)
      throw new Error(`These scores do not say which ${stop.case} they are of: run tomokit evaluate again.`);
    if (joinedByNames !== evaluation.value && !confirm(byNames)) return;
    joinedByNames = evaluation.value;
  }
  for (const source of sources) {
    await openCase(source);
    const owner = scan.value;
    const isFound = owner && current.value === source && (await wasScored(stop, source, owner));
    if (chosenStop.value !== index || current.value !== source) return;
    if (!isFound) continue;
    reached.value = { stop, key: owner.key };
    return 'kind' in stop ? jumpToLesion(stop.centre, stop.diameterMm) : undefined;
  }
  if (scan.value) throw new Error(`The scan that was scored as ${stop.case} is not here. This is another.`);
}

export async function stepStop(steps: number): Promise<void> {
  if (stops.value.length > 0) await chooseStop(stepped(chosenStop.value, steps, stops.value.length));
}

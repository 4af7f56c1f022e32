import { batch, computed, signal } from '@preact/signals';
import { type Verdict, sphereFromPoints } from '@tomokit/annotations';
import { verdictOn, withVerdict } from '@tomokit/annotations/internal';
import type { SacMeasurement } from '@tomokit/measurements';
import { type WorldPoint, distanceBetween } from '@tomokit/volume';
import type { Session } from '../cases/session.js';
import { type Mark, isMarked, markAgainst } from '../cases/work.js';
import { isInside } from '../display/plane.js';
import { chooseDetection, detections } from './results.js';
import { sacs } from './sacs.js';
import { cursor, jumpToLesion, scan, showsOverlays } from './view.js';

export type End = 'neck' | 'dome';
export const ends: readonly End[] = ['neck', 'dome'];

export const session = signal<Session>();
export const marks = computed(() => session.value?.work.value.aneurysms ?? []);
/** The selected mark. Its index is not stored, since that changes when an earlier mark is removed. */
const chosen = signal<Mark>();
/** An index into `marks`. */
export const chosenMark = computed(() => {
  const index = marks.value.indexOf(chosen.value!);
  return index < 0 ? undefined : index;
});
/** Set while the two clicks are awaited. `dome` follows the pointer. */
export const marking = signal<Partial<Record<End, WorldPoint>>>();

/** A neck and dome closer than this come from a double click: no aneurysm is so small. */
const leastSizeMm = 0.3;

computed(() => marking.value?.neck).subscribe((neck) => session.value && (session.value.neck.value = neck));

/** Shows a case's work, with the aneurysm that was left half marked. */
export function showSession(shown: Session | undefined): void {
  const neck = shown?.neck.value;
  batch(() => {
    [session.value, marking.value] = [shown, neck && { neck }];
    if (neck) jumpToLesion(neck);
  });
}

export const selectMark = (index: number): void => void (chosen.value = marks.value[index]);

export const stopMarking = (): void => void (marking.value = chosen.value = undefined);

export function assertNotHalfMarked(): void {
  if (marking.value?.neck) throw new Error('An aneurysm is half marked: click its dome, or press Escape.');
}

export function toggleMarking(): void {
  marking.value = marking.value ? undefined : {};
  showsOverlays.value = true;
}

/** The first click is the neck, and the second the dome. */
export function placePoint(point: WorldPoint): void {
  if (!marking.value || !isInside(scan.value!.grid, point)) return;
  const { neck } = marking.value;
  if (neck && distanceBetween(neck, point) < leastSizeMm) return;
  batch(() => {
    cursor.value = point;
    marking.value = neck ? undefined : { neck: point };
    if (!neck) return;
    chosen.value = { neck, dome: point };
    session.value!.edit({ aneurysms: [...marks.value, chosen.value] });
  });
}

/** Gives a function that changes an aneurysm. However often it is called, as by a drag, one undo takes it back. */
export function adjustMark(index: number): (change: Partial<Mark>) => void {
  const [before, edit, { grid }] = [marks.value, session.value!.beginEdit(), scan.value!];
  return (change) => {
    const { neck, dome, ignored } = { ...before[index], ...change };
    const leavesScan = ends.some((end) => change[end] && !isInside(grid, change[end]));
    if (leavesScan || distanceBetween(neck, dome) < leastSizeMm) return;
    const mark = { neck, dome, ignored };
    batch(() => edit({ aneurysms: before.with(index, mark) }) && (chosen.value = mark));
  };
}

export function removeMark(index: number | undefined): void {
  if (index === undefined || !marks.value[index]) return;
  session.value!.edit({ aneurysms: marks.value.toSpliced(index, 1) });
}

export function chooseMark(index: number): void {
  const { centre, radiusMm } = sphereFromPoints(marks.value[index].neck, marks.value[index].dome);
  selectMark(index);
  jumpToLesion(centre, 2 * radiusMm);
}

/**
 * Accepts or rejects a detection; repeating a verdict withdraws it. Accepting also marks the neck and dome of
 * the measured sac, in the same undo step. If no sac is found, the reader must click them, since a model's
 * guess at the size must not become the reference.
 */
export async function judge(index: number | undefined, verdict: Verdict['verdict']): Promise<void> {
  if (index === undefined) return;
  assertNotHalfMarked();
  const [detection, work] = [detections.value[index], session.value!.work.value];
  const given = verdictOn(work.verdicts, detection)?.verdict === verdict ? undefined : verdict;
  const against = given === 'rejected' && markAgainst(work.aneurysms, detection);
  if (against) {
    const name = `A${work.aneurysms.indexOf(against) + 1}`;
    throw new Error(`Detection ${index + 1} is marked as the aneurysm ${name}. Remove ${name} to reject it.`);
  }
  const [edit, verdicts] = [session.value!.beginEdit(), withVerdict(work.verdicts, detection, given)];
  edit({ verdicts });
  chooseDetection(index);
  marking.value = undefined;
  if (given !== 'accepted' || isMarked(work, detection)) return;
  toggleMarking();
  const [known, awaited] = [sacs.value?.[index], marking.value];
  const sac: SacMeasurement =
    known && known.reason === undefined ? known : await scan.value!.worker.sacAt(detection.centre);
  // The reader may have clicked, stopped or moved on meanwhile.
  if (sac.reason !== undefined || marking.value !== awaited) return;
  const [neck, dome] = sac.height.ends;
  const proposed = { ...work, verdicts, aneurysms: [...work.aneurysms, { neck, dome }] };
  if (!isMarked(proposed, detection) || !edit(proposed)) return;
  [marking.value, chosen.value] = [undefined, proposed.aneurysms.at(-1)];
}

/** Undoes or redoes, and selects the aneurysm that was restored or changed. */
function moveInHistory(steps: number): void {
  const before = marks.value;
  session.value!.move(steps);
  const [changed, another] = marks.value.filter((mark) => !before.includes(mark));
  if (changed && !another) chosen.value = changed;
}

export const redo = (): void => moveInHistory(1);

/** While an aneurysm is half marked, it takes back the neck. */
export function undo(): void {
  if (marking.value?.neck) marking.value = {};
  else moveInHistory(-1);
}

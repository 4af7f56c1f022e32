import { batch, computed, signal } from '@preact/signals';
import { type Verdict, sphereFromPoints } from '@tomokit/annotations';
import { verdictOn, withVerdict } from '@tomokit/annotations/internal';
import { type WorldPoint, distanceBetween } from '@tomokit/volume';
import type { Session } from '../cases/session.js';
import { type Mark, isMarked } from '../cases/work.js';
import { isInside } from '../display/plane.js';
import { chooseDetection, detections } from './results.js';
import { cursor, jumpToLesion, scan, showsOverlays } from './view.js';

export type End = 'neck' | 'dome';
export const ends: readonly End[] = ['neck', 'dome'];

export const session = signal<Session>();
export const marks = computed(() => session.value?.work.value.aneurysms ?? []);
/** An index into `marks`; an undo may leave it past their end. */
export const chosenMark = signal<number>();
/** Set while the two clicks are awaited. `dome` follows the pointer. */
export const marking = signal<Partial<Record<End, WorldPoint>>>();

/** A double click, and no aneurysm, is smaller. */
const leastSizeMm = 0.3;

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
    chosenMark.value = marks.value.length;
    session.value!.edit({ aneurysms: [...marks.value, { neck, dome: point }] });
  });
}

/** False if the change is refused. */
export function changeMark(index: number, change: Partial<Mark>, continued = false): boolean {
  if (!marks.value[index]) return false;
  const { neck, dome, ignored } = { ...marks.value[index], ...change };
  const leavesScan = ends.some((end) => change[end] && !isInside(scan.value!.grid, change[end]));
  if (leavesScan || distanceBetween(neck, dome) < leastSizeMm) return false;
  session.value!.edit({ aneurysms: marks.value.with(index, { neck, dome, ignored }) }, continued);
  return true;
}

export function removeMark(index: number | undefined): void {
  if (index === undefined || !marks.value[index]) return;
  session.value!.edit({ aneurysms: marks.value.toSpliced(index, 1) });
  chosenMark.value = undefined;
}

export function chooseMark(index: number): void {
  const { centre, radiusMm } = sphereFromPoints(marks.value[index].neck, marks.value[index].dome);
  chosenMark.value = index;
  jumpToLesion(centre, 2 * radiusMm);
}

/**
 * The same verdict again takes it back. Accepting asks for the neck and dome, since a model's guess at the
 * size must not become the reference.
 */
export function judge(index: number | undefined, verdict: Verdict['verdict']): void {
  if (index === undefined) return;
  const [detection, work] = [detections.value[index], session.value!.work.value];
  const given = verdictOn(work.verdicts, detection)?.verdict === verdict ? undefined : verdict;
  session.value!.edit({ verdicts: withVerdict(work.verdicts, detection, given) });
  chooseDetection(index);
  marking.value = undefined;
  if (given === 'accepted' && !isMarked(work, detection)) toggleMarking();
}

/** While an aneurysm is half marked, it takes back the neck. */
export function undo(): void {
  if (marking.value?.neck) marking.value = {};
  else session.value!.undo();
}

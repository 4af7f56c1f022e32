import { type ParsedReading, type Reading, type Verdict, sphereFromPoints } from '@tomokit/annotations';
import { distanceBetween } from '@tomokit/volume';

/** All that a reader records about a case. */
export interface Work extends Reading {
  readonly verdicts: readonly Verdict[];
}

export type Mark = Work['aneurysms'][number];
type Place = Pick<Verdict, 'centre' | 'sizeMm'>;

export const noWork: Work = { read: false, aneurysms: [], verdicts: [] };

export const markKey = ({ neck, dome, ignored }: Mark): string => [neck, dome, Boolean(ignored)].join();
export const verdictKey = ({ centre, verdict }: Verdict): string => [centre, verdict].join();

function isSameSet<Item>(a: readonly Item[], b: readonly Item[], key: (item: Item) => string): boolean {
  return a.map(key).sort().join(';') === b.map(key).sort().join(';');
}

export const isSameReading = (a: Reading, b: Reading): boolean =>
  a.read === b.read && isSameSet(a.aneurysms, b.aneurysms, markKey);
export const hasSameVerdicts = (a: Work, b: Work): boolean => isSameSet(a.verdicts, b.verdicts, verdictKey);
export const isSameWork = (a: Work, b: Work): boolean => isSameReading(a, b) && hasSameVerdicts(a, b);

export function noteOfOthers({ others: { length } }: ParsedReading): string[] {
  const note = `Its file has other markups (${length}), such as a curve or unpaired points. They are kept, but not shown, and do not count as aneurysms.`;
  return length > 0 ? [note] : [];
}

function touches({ neck, dome }: Mark, { centre, sizeMm }: Place): boolean {
  const sphere = sphereFromPoints(neck, dome);
  return distanceBetween(centre, sphere.centre) <= sphere.radiusMm + sizeMm / 2;
}

/** Whether one of the aneurysms touches a detection. */
export const isMarked = ({ aneurysms }: Reading, place: Place): boolean =>
  aneurysms.some((mark) => touches(mark, place));

/** The aneurysm that rejecting a detection would contradict. A treated or uncertain one would not. */
export const markAgainst = (marks: readonly Mark[], place: Place): Mark | undefined =>
  marks.find((mark) => !mark.ignored && touches(mark, place));

/** Marking a detection takes back its rejection. */
export const verdictsAgreeing = (marks: readonly Mark[], verdicts: readonly Verdict[]): Verdict[] =>
  verdicts.filter((one) => one.verdict === 'accepted' || !markAgainst(marks, one));

/** The accepted detections that have no aneurysm yet. */
export const awaitingMarks = (work: Work): Verdict[] =>
  work.verdicts.filter((one) => one.verdict === 'accepted' && !isMarked(work, one));

/** Throws if an accepted detection has no mark: training ignores verdicts, and would take it for healthy. */
export function assertAllMarked(work: Work): void {
  if (awaitingMarks(work).length === 0) return;
  throw new Error(
    'Not saved: an accepted detection has no aneurysm yet. Mark its neck and dome, or reject it.',
  );
}

import { type ParsedReading, type Reading, type Verdict, sphereFromPoints } from '@tomokit/annotations';
import { distanceBetween } from '@tomokit/volume';

/** All that a reader records about a case. */
export interface Work extends Reading {
  readonly verdicts: readonly Verdict[];
}

export type Mark = Work['aneurysms'][number];

const markKey = ({ neck, dome, ignored }: Mark): string => [neck, dome, Boolean(ignored)].join();
const verdictKey = ({ centre, verdict }: Verdict): string => [centre, verdict].join();

function isSameSet<Item>(a: readonly Item[], b: readonly Item[], key: (item: Item) => string): boolean {
  return a.map(key).sort().join(';') === b.map(key).sort().join(';');
}

export const isSameReading = (a: Reading, b: Reading): boolean =>
  a.read === b.read && isSameSet(a.aneurysms, b.aneurysms, markKey);
export const hasSameVerdicts = (a: Work, b: Work): boolean => isSameSet(a.verdicts, b.verdicts, verdictKey);
export const isSameWork = (a: Work, b: Work): boolean => isSameReading(a, b) && hasSameVerdicts(a, b);

function mergeSets<Item>([mine, base, theirs]: (readonly Item[])[], key: (item: Item) => string): Item[] {
  const [inMine, inBase, inTheirs] = [mine, base, theirs].map((items) => new Set(items.map(key)));
  return [
    ...mine.filter((item) => inTheirs.has(key(item)) || !inBase.has(key(item))),
    ...theirs.filter((item) => !inMine.has(key(item)) && !inBase.has(key(item))),
  ];
}

/** Both sides' changes since `base`, so that saving a draft cannot undo what someone else saved meanwhile. */
export function mergeWork(mine: Work, base: Work, theirs: Work): Work {
  const all = [mine, base, theirs];
  return {
    read: mine.read === base.read ? theirs.read : mine.read,
    aneurysms: mergeSets(
      all.map(({ aneurysms }) => aneurysms),
      markKey,
    ),
    verdicts: mergeSets(
      all.map(({ verdicts }) => verdicts),
      verdictKey,
    ),
  };
}

export function noteOfOthers({ others: { length } }: ParsedReading): string[] {
  const note = `Its file has other markups (${length}), such as a curve or unpaired points. They are kept, but not shown, and do not count as aneurysms.`;
  return length > 0 ? [note] : [];
}

/** Whether one of the aneurysms touches a detection. */
export function isMarked(
  { aneurysms }: Reading,
  { centre, sizeMm }: Pick<Verdict, 'centre' | 'sizeMm'>,
): boolean {
  return aneurysms.some(({ neck, dome }) => {
    const sphere = sphereFromPoints(neck, dome);
    return distanceBetween(centre, sphere.centre) <= sphere.radiusMm + sizeMm / 2;
  });
}

/** A verdict is no annotation, so a case saved as read with one of these would be trained on as healthy there. */
export function assertAllMarked(work: Work): void {
  if (work.verdicts.every((one) => one.verdict === 'rejected' || isMarked(work, one))) return;
  throw new Error(
    'Not saved: an accepted detection has no aneurysm yet. Mark its neck and dome, or reject it.',
  );
}

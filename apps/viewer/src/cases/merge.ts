// Joins two readers' changes to one case, so that saving cannot undo what someone else saved meanwhile.
import { type Verdict, sphereFromPoints } from '@tomokit/annotations';
import { verdictOn } from '@tomokit/annotations/internal';
import { distanceBetween } from '@tomokit/volume';
import { type Mark, type Work, awaitingMarks, markKey, verdictKey, verdictsAgreeing } from './work.js';

type Sides<Item> = readonly [mine: readonly Item[], base: readonly Item[], theirs: readonly Item[]];

/** Three-way diff: my items that they did not remove, each side's additions, and what both removed. */
function changesOf<Item>([mine, base, theirs]: Sides<Item>, key: (item: Item) => string) {
  const [inMine, inBase, inTheirs] = [mine, base, theirs].map((items) => {
    const keys = new Set(items.map(key));
    return (item: Item) => keys.has(key(item));
  });
  return {
    kept: mine.filter((item) => inTheirs(item) || !inBase(item)),
    myNew: mine.filter((item) => !inTheirs(item) && !inBase(item)),
    theirNew: theirs.filter((item) => !inMine(item) && !inBase(item)),
    gone: base.filter((item) => !inMine(item) && !inTheirs(item)),
  };
}

/** The gap between two marks' centres, and their radii. */
function measure(a: Mark, b: Mark): [gapMm: number, ...radiiMm: number[]] {
  const [first, second] = [a, b].map(({ neck, dome }) => sphereFromPoints(neck, dome));
  return [distanceBetween(first.centre, second.centre), first.radiusMm, second.radiusMm];
}

/** The nearest removed mark that touches this one, and so is taken for its earlier version. */
function originOf(mark: Mark, gone: readonly Mark[]): Mark | undefined {
  const touching = gone.filter((was) => {
    const [gapMm, a, b] = measure(mark, was);
    return gapMm <= a + b;
  });
  return touching.sort((a, b) => measure(mark, a)[0] - measure(mark, b)[0])[0];
}

/** An aneurysm that both marked or adjusted stays one mark. My points win, if I placed or moved them. */
function mergeMarks(sides: Sides<Mark>): Mark[] {
  const { kept, myNew, theirNew, gone } = changesOf(sides, markKey);
  const twins = new Map<Mark, Mark>();
  const theirsAlone = theirNew.filter((theirs) => {
    const was = originOf(theirs, gone);
    const mine = myNew.find((one) => {
      const [gapMm, ...radiiMm] = measure(one, theirs);
      return !twins.has(one) && originOf(one, gone) === was && (was ?? gapMm <= Math.max(...radiiMm));
    });
    if (!mine) return true;
    const keptPoints = was && markKey({ ...mine, ignored: was.ignored }) === markKey(was);
    const { ignored } = was && mine.ignored === was.ignored ? theirs : mine;
    twins.set(mine, { ...(keptPoints ? theirs : mine), ignored });
    return false;
  });
  return [...kept.map((mark) => twins.get(mark) ?? mark), ...theirsAlone];
}

/** If verdicts conflict, the acceptance wins, since it must be settled before the case is marked as read. */
function mergeVerdicts(sides: Sides<Verdict>): Verdict[] {
  const { kept, myNew, theirNew } = changesOf(sides, verdictKey);
  const accepted = theirNew.filter(({ verdict }) => verdict === 'accepted');
  const left = myNew.filter((mine) => mine.verdict === 'accepted' || !verdictOn(accepted, mine));
  return [
    ...kept.filter((one) => !myNew.includes(one) || left.includes(one)),
    ...theirNew.filter((theirs) => !verdictOn(left, theirs)),
  ];
}

/** Both sides' changes since `base`. */
export function mergeWork(mine: Work, base: Work, theirs: Work): Work {
  const aneurysms = mergeMarks([mine.aneurysms, base.aneurysms, theirs.aneurysms]);
  const verdicts = verdictsAgreeing(
    aneurysms,
    mergeVerdicts([mine.verdicts, base.verdicts, theirs.verdicts]),
  );
  const merged = { aneurysms, verdicts, read: mine.read === base.read ? theirs.read : mine.read };
  return awaitingMarks(merged).length > 0 ? { ...merged, read: false } : merged;
}

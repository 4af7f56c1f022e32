// Which data set an evaluation scored. Its scores name their scans by content, and the page checks each of them.
import { stat } from 'node:fs/promises';
import type { Detection } from '@tomokit/annotations';
import { type Case, loadLesions } from '@tomokit/datasets/node';
import { folderKey, hasScanId } from '@tomokit/datasets/node/internal';
import type { Evaluation } from '@tomokit/experiments';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import { type WorldPoint, affineDeterminant, distanceBetween } from '@tomokit/volume';
import { forEachRun } from '@tomokit/volume/internal';
import type { Result, Scores } from './outputs.js';
import { type Candidate, isOwn, someOfSample } from './own-results.js';
import { referenceOf } from './results.js';

type Scored = Evaluation['cases'][number];
type Pair<Found = Candidate> = readonly [Scored, Found];

interface Scoring<Found> {
  /** The index of the data set. */
  readonly index: number;
  /** Each scored case, with the data set's case of that name. */
  readonly pairs: readonly Pair<Found>[];
  /** False if only the names show that these are the cases that were scored. */
  readonly isProven: boolean;
}

/** How many references to compare. An organ label map takes far longer to read than an aneurysm's points. */
const mostCompared = { aneurysm: 40, organs: 3 };

const isNear = (points: readonly WorldPoint[], others: readonly WorldPoint[], mm: number): boolean[] =>
  points.map((point) => others.some((other) => distanceBetween(point, other) <= mm));

const isAmong = (ml: number, volumesMl: readonly number[]): boolean =>
  volumesMl.some((other) => Math.abs(other - ml) <= 1e-6 * ml);

/** For each aneurysm or organ, whether the score and the case's reference both have it. */
async function compareReference({ score }: Scored, entry: Case, { evaluation }: Scores): Promise<boolean[]> {
  if ('spheres' in score!) {
    const { aneurysms } = await loadLesions(entry);
    const [was, now] = [score.spheres, aneurysms].map((spheres) => spheres.map(({ centre }) => centre));
    // The component rule measures spheres anew, on voxels.
    const mm = 'rule' in evaluation && evaluation.rule === 'component' ? 1 : 0.01;
    return [...isNear(was, now, mm), ...isNear(now, was, mm)];
  }
  const map = await referenceOf(
    entry,
    score!.map(({ organ }) => organ),
  );
  const [volumesMl, voxelMl] = [[] as number[], Math.abs(affineDeterminant(map.affine)) / 1000];
  forEachRun(map, ({ label, length }) => (volumesMl[label] = (volumesMl[label] ?? 0) + length * voxelMl));
  return score!.flatMap(({ referenceMl }) => (referenceMl > 0 ? isAmong(referenceMl, volumesMl) : []));
}

/** Counts the cases whose reference matches the scored one in any aneurysm or organ, and differs in any. */
async function compareReferences(pairs: readonly Pair[], scores: Scores) {
  const counts = { agreeing: 0, differing: 0 };
  for (const [scored, { viewed }] of pairs.slice(0, mostCompared[scores.evaluation.task])) {
    const saved = await stat(viewed.reading ?? '').catch(() => undefined);
    // Skips a reference that was saved after the scoring, since the reader may have corrected it.
    if (saved && saved.mtimeMs > scores.writtenMs) continue;
    const same = await compareReference(scored, viewed.entry, scores).catch((): boolean[] => []);
    counts.agreeing += Number(same.includes(true));
    counts.differing += Number(same.includes(false));
  }
  return counts;
}

/** Whether the score is of something that this result found. */
function scoresResult({ score }: Scored, { record }: Result): boolean {
  const { detections = [], volumes = [] } = (record?.result?.details ?? {}) as {
    detections?: Detection[];
    volumes?: OrganVolume[];
  };
  const [centres, volumesMl] = [detections.map(({ centre }) => centre), volumes.map((one) => one.volumeMl)];
  if ('spheres' in score!) return isNear(score.centres ?? [], centres, 0.01).includes(true);
  return score!.some(({ predictionMl }) => predictionMl > 0 && isAmong(predictionMl, volumesMl));
}

/** Spot-checks that these scans were scored. Older scores name no scan, but the results behind them do. */
function holdsScans(pairs: readonly Pair[]): Promise<boolean> {
  const checks = pairs.flatMap(([scored, { viewed, results }]) => {
    const { scan } = scored;
    if (scan)
      return () =>
        hasScanId(viewed.entry.image, scan, {
          prefer: viewed.entry.prefer,
          volume: viewed.entry.volume,
        }).catch(() => false);
    return results.filter((one) => scoresResult(scored, one)).map((one) => () => isOwn(one, viewed.entry));
  });
  return someOfSample(checks, (check) => check());
}

function pairsOf<Found extends Candidate>(
  { cases: scored }: Evaluation,
  cases: readonly Found[],
): Pair<Found>[] {
  const byKey = new Map(cases.flatMap((one) => one.keys.map((key) => [key, one] as const)));
  for (const one of cases) byKey.set(one.keys[0], one);
  return scored.flatMap((one) => {
    const found = one.score && byKey.get(folderKey(one.name));
    return found ? [[one, found] as const] : [];
  });
}

/** Finds the scored data set, if any. Between readers' copies of the same scans, the references decide. */
export async function findScored<Found extends Candidate>(
  scores: Scores,
  datasets: readonly (readonly Found[])[],
): Promise<Scoring<Found> | undefined> {
  const sharing = [];
  for (const [index, cases] of datasets.entries()) {
    const pairs = pairsOf(scores.evaluation, cases);
    if (pairs.length > 0) sharing.push({ index, pairs, isProven: await holdsScans(pairs) });
  }
  const proven = sharing.filter(({ isProven }) => isProven);
  if (proven.length === 1) return proven[0];
  const namesScans = scores.evaluation.cases.some(({ scan }) => scan);
  const ranked = [];
  for (const one of proven.length > 0 || namesScans ? proven : sharing) {
    const { agreeing, differing } = await compareReferences(one.pairs, scores);
    const isProven = one.isProven || agreeing > 0;
    const isInput = one.pairs.some(([, { real, results }]) => results.some(({ scan }) => scan === real));
    if (isProven || differing === 0)
      ranked.push({ ...one, isProven, fit: agreeing - differing + Number(isInput) / 2 });
  }
  const [best, next] = ranked.sort((a, b) => +b.isProven - +a.isProven || b.fit - a.fit);
  return best?.isProven || !next ? best : undefined;
}

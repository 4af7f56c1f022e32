// Scores a model on the held-out sets at every threshold, and chooses one.
import { createDetector, sweepThresholds } from '@tomokit/aneurysm-detection';
import { bootstrapIntervals } from '@tomokit/experiments/internal';
import { matchDetections } from '@tomokit/metrics-adam';
import { groupBy } from '@tomokit/volume/internal';

/** From 0.3 to 0.975. */
const thresholds = Array.from({ length: 28 }, (_, i) => (i + 12) / 40);
const leastGraftsFound = 0.7;

/** The grafts under this diameter are also counted apart. */
const smallestMm = 2;

/** A row for each scan of each group's sets, with its counts at each of the `thresholds`. */
export async function scoreSets(model, groups) {
  const [detector, rows] = [createDetector(model), []];
  const { minVolumeMm3 } = model.metadata.preprocessing;
  for (const [group, sets] of Object.entries(groups))
    for (const [set, scans] of Object.entries(sets)) {
      console.log(`Scoring ${group}: ${set}`);
      for await (const { patient, scan, sacs, grafts } of scans()) {
        const lesions = group === 'grafts' ? grafts : sacs;
        const smallest = lesions.filter(({ radiusMm }) => 2 * radiusMm < smallestMm);
        const { probability } = await detector.detect(scan);
        const counts = sweepThresholds(probability, { thresholds, minVolumeMm3 }).map((detections) => {
          const match = (aneurysms) => matchDetections({ rule: 'official', aneurysms }, detections);
          const { falsePositives } = match([...sacs, ...grafts]);
          return { found: match(lesions).found, smallestFound: match(smallest).found, falsePositives };
        });
        rows.push({ group, set, patient, lesions: lesions.length, smallest: smallest.length, counts });
      }
    }
  detector.dispose();
  return rows;
}

/** The totals at a threshold of the rows in a group, or in one of its sets. */
export function totalOf(rows, threshold, group, set) {
  const chosen = rows.filter((row) => row.group === group && (!set || row.set === set));
  const counts = chosen.map((row) => row.counts[thresholds.indexOf(threshold)]);
  const sum = (list, key) => list.reduce((total, each) => total + each[key], 0);
  return {
    scans: chosen.length,
    lesions: sum(chosen, 'lesions'),
    found: sum(counts, 'found'),
    smallest: sum(chosen, 'smallest'),
    smallestFound: sum(counts, 'smallestFound'),
    falsePositives: sum(counts, 'falsePositives'),
    mostInAScan: Math.max(...counts.map(({ falsePositives }) => falsePositives)),
  };
}

/** The 95% intervals of a group's sensitivity and false positives a case. A patient's scans are drawn together. */
export function intervalsOf(rows, threshold, group) {
  const own = rows.filter((row) => row.group === group);
  const patients = groupBy(own, ({ patient }) => patient).map((scans) => totalOf(scans, threshold, group));
  return bootstrapIntervals(patients.length, (times) => {
    const sum = (key) => patients.reduce((total, each, i) => total + times[i] * each[key], 0);
    return [sum('found') / sum('lesions'), sum('falsePositives') / sum('scans')];
  });
}

/** Each set's totals. */
export const tabulate = (rows, threshold) =>
  Object.fromEntries(
    rows.map(({ group, set }) => [`${group}: ${set}`, totalOf(rows, threshold, group, set)]),
  );

/**
 * Halfway from the highest threshold that finds most grafts to the highest that finds all of the patients' own sacs.
 * The first lets too many false positives through on new scans, and the second leaves no room to miss a sac.
 */
export function pickThreshold(rows) {
  const highestFinding = (group, share) =>
    thresholds.findLastIndex((threshold) => {
      const { found, lesions } = totalOf(rows, threshold, group);
      return found / lesions >= share;
    });
  const [low, high] = [highestFinding('grafts', leastGraftsFound), highestFinding('trees', 1)];
  if (low < 0 || high < 0) throw new Error('the model finds too few aneurysms at every threshold');
  return thresholds[Math.ceil((low + high) / 2)];
}

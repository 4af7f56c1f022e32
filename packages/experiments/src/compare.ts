import { bootstrapIntervals, byPatient, sumOf, weightedSum } from './bootstrap.js';
import {
  type AneurysmEvaluation,
  type Evaluation,
  type OrganEvaluation,
  type OrganMetric,
  type OrganScore,
  checkEvaluation,
  organMetrics,
} from './evaluation.js';
import { selectCases } from './groups.js';
import { hasSameLesions, hasSameOrgans, pairCases, refusal, someNames, unpairedCases } from './pair-cases.js';
import { type Difference, type PairedResult, comparePaired } from './paired.js';
import { meanOf } from './spread.js';
import { clearedOf } from './summarise-aneurysms.js';
import { weightedFroc } from './weighted-froc.js';
import { holm } from './wilcoxon.js';

/** The metrics by which two detectors are compared. */
export type AneurysmMetric =
  'meanSensitivity' | 'falsePositivesPerCase' | 'specificity' | 'pooledSensitivity' | 'frocArea';

/** One metric compared. Pooled sensitivity and FROC area are not per patient, so lack `test` and `pairs`. */
export interface ComparisonRow extends Difference, Partial<Pick<PairedResult, 'test' | 'pairs'>> {
  readonly metric: AneurysmMetric | OrganMetric;
  /** Absent in the rows of all organs together. */
  readonly organ?: string;
  /** The p-value with Holm's correction over the organs of this metric. */
  readonly holmPValue?: number;
}

/** Two methods on one cohort, with a row for each metric. */
export interface Comparison {
  /** The two sides, on the cases that were compared. */
  readonly a: Evaluation;
  readonly b: Evaluation;
  readonly patients: number;
  /** The cases that were left out. */
  readonly onlyA: readonly string[];
  readonly onlyB: readonly string[];
  readonly rows: readonly ComparisonRow[];
}

/** What to do when two evaluations do not have the same cases. */
export interface CompareOptions {
  /** Leave out the cases that only one side has. By default they are an error. */
  readonly common?: boolean;
}

function aneurysmRows(a: AneurysmEvaluation, b: AneurysmEvaluation): ComparisonRow[] {
  if (a.rule !== b.rule) throw refusal(`A was scored by the ${a.rule} rule, and B by the ${b.rule} rule`);
  const scans = pairCases(a.cases, b.cases, hasSameLesions);
  const people = byPatient(scans, ({ patient }) => patient);
  const paired = (value: (scan: (typeof scans)[number], side: 'a' | 'b') => number) =>
    comparePaired(scans.map((scan) => ({ ...scan, a: value(scan, 'a'), b: value(scan, 'b') })));
  const ownScans = new Map(people.flatMap((own) => own.map((scan) => [scan, own])));

  const lesions = people.map((own) => sumOf(own.map((scan) => scan.a.lesions.length)));
  const [ofA, ofB] = (['a', 'b'] as const).map((side) => {
    const scores = people.map((own) => own.map((scan) => scan[side]));
    const found = scores.map((own) => sumOf(own.map((score) => score.found)));
    const frocOf = weightedFroc(scores);
    return (times: ArrayLike<number>) => [
      weightedSum(found, times) / weightedSum(lesions, times),
      frocOf(times).area,
    ];
  });
  const intervals = bootstrapIntervals(people.length, (times) => {
    const first = ofA(times);
    return ofB(times).map((value, k) => value - first[k]);
  });
  const [first, second] = [ofA, ofB].map((statistic) => statistic(people.map(() => 1)));
  return [
    { metric: 'meanSensitivity', ...paired((scan, side) => scan[side].sensitivity) },
    {
      metric: 'falsePositivesPerCase',
      ...paired((scan, side) => (scan[side].missing ? NaN : scan[side].falsePositives)),
    },
    {
      metric: 'specificity',
      ...paired((scan, side) => clearedOf(ownScans.get(scan)!.map((own) => own[side]))),
    },
    ...(['pooledSensitivity', 'frocArea'] as const).map((metric, k) => {
      const values = { a: first[k], b: second[k], difference: second[k] - first[k] };
      return { metric, patients: people.length, ...values, interval: intervals[k] };
    }),
  ];
}

/** A rightly absent organ scores perfectly if the other side invents it, as NaN would hide that error. */
function organValue(own: OrganScore, other: OrganScore, metric: OrganMetric): number {
  if (own.presence === 'absent' && other.presence === 'spurious') return metric.endsWith('Mm') ? 0 : 1;
  return own[metric];
}

function organRows(a: OrganEvaluation, b: OrganEvaluation): ComparisonRow[] {
  if (a.toleranceMm !== b.toleranceMm)
    throw refusal(`surface Dice has a tolerance of ${a.toleranceMm} mm in A, and ${b.toleranceMm} mm in B`);
  const [organs, others] = [a, b].map(({ summary }) => summary.organs.map(({ organ }) => organ));
  if (organs.toSorted().join() !== others.toSorted().join()) {
    const lists = `A was scored on ${organs.join(', ')}, and B on ${others.join(', ')}`;
    throw refusal(`${lists}: score the same organs in both (--organs)`);
  }
  const scans = pairCases(a.cases, b.cases, hasSameOrgans);
  const paired = (metric: OrganMetric, chosen: readonly string[]) => {
    const meanValue = (own: readonly OrganScore[], other: readonly OrganScore[]): number =>
      meanOf(
        own
          .filter(({ organ }) => chosen.includes(organ))
          .map((score) =>
            organValue(
              score,
              other.find(({ organ }) => organ === score.organ)!,
              metric,
            ),
          ),
      ).mean;
    return comparePaired(
      scans.map((scan) => ({ ...scan, a: meanValue(scan.a, scan.b), b: meanValue(scan.b, scan.a) })),
    );
  };
  const isFromBefore = scans
    .flatMap((scan) => [...scan.a, ...scan.b])
    .some((score) => score.hausdorffMm >= 0 && !(score.meanSurfaceDistanceMm >= 0));
  const metrics = organMetrics.filter((metric) => !(isFromBefore && metric === 'meanSurfaceDistanceMm'));
  return metrics.flatMap((metric) => {
    const rows = organs.map((organ) => ({ metric, organ, ...paired(metric, [organ]) }));
    const adjusted = holm(rows.map(({ test }) => test.pValue));
    return [
      ...rows.map((row, i) => ({ ...row, holmPValue: adjusted[i] })),
      { metric, ...paired(metric, organs) },
    ];
  });
}

/** Compares two methods on one cohort, paired by patient. Both must have been scored in the same way. */
export function compareEvaluations(
  first: Evaluation,
  second: Evaluation,
  { common }: CompareOptions = {},
): Comparison {
  checkEvaluation(first);
  checkEvaluation(second);
  if (first.task !== second.task)
    throw refusal(`A scores the task ${first.task}, and B the task ${second.task}`);
  const [onlyA, onlyB] = unpairedCases(first, second);
  const unpaired = new Set([...onlyA, ...onlyB]);
  const [a, b] = [first, second].map((side) =>
    selectCases(side, ({ name, score }) => !!score && !unpaired.has(name)),
  );
  if (a.cases.length === 0) throw refusal('A and B have no case in common');
  if (unpaired.size > 0 && !common) {
    const lists = [onlyA, onlyB].flatMap((names, i) =>
      names.length ? `only ${'AB'[i]} has ${someNames(names)}` : [],
    );
    throw refusal(`${lists.join('; ')}. Score both on the same cases, or leave these out (--common)`);
  }
  const rows = { aneurysm: aneurysmRows, organs: organRows }[a.task](a as never, b as never);
  return {
    a,
    b,
    patients: byPatient<{ patient?: string }>(a.cases, ({ patient }) => patient).length,
    onlyA,
    onlyB,
    rows,
  };
}

import type { Cell } from '@tomokit/annotations';
import { compareEvaluations } from './compare.js';
import type { Evaluation, Interval } from './evaluation.js';
import { comparePaired } from './paired.js';
import { type Spread, spreadOf } from './spread.js';

/** One value in a results table, with its column's heading and decimals. NaN if it could not be measured. */
export interface Figure {
  readonly key: string;
  readonly heading: string;
  readonly digits: number;
  readonly value: number;
}

/** One variant's results with one seed. */
export interface AblationRun {
  /** Absent for another tool's predictions. */
  readonly seed?: number;
  readonly evaluation: Evaluation;
  readonly figures: readonly Figure[];
}

/** A variant with one run for each seed, or with none if it failed. */
export interface AblationRow {
  readonly name: string;
  readonly description: string;
  readonly runs: readonly AblationRun[];
}

/** A variant minus the first, paired by patient, with each patient's values averaged over the seeds. */
export interface AblationDifference {
  readonly variant: string;
  readonly against: string;
  readonly metric: string;
  readonly patients: number;
  readonly difference: number;
  readonly interval: Interval;
  /** Wilcoxon's, not adjusted for the number of variants. */
  readonly pValue: number;
}

const pairedMetrics = {
  meanSensitivity: 'Sensitivity',
  falsePositivesPerCase: 'FP/case',
  dice: 'Mean Dice',
  hausdorffMm: 'Mean HD (mm)',
};

/** Compares each later variant with the first, paired by patient. */
export function ablationDifferences([first, ...others]: readonly AblationRow[]): AblationDifference[] {
  if (first.runs.length === 0) return [];
  return others.flatMap(({ name, runs }) => {
    const compared = (runs.length > 0 ? first.runs : []).flatMap(
      ({ evaluation }, i) => compareEvaluations(evaluation, (runs[i] ?? runs[0]).evaluation).rows,
    );
    return Object.entries(pairedMetrics).flatMap(([metric, heading]) => {
      const pairs = compared
        .filter((row) => row.metric === metric && !row.organ)
        .flatMap((row) => row.pairs!);
      if (pairs.length === 0) return [];
      const { patients, difference, interval, test } = comparePaired(
        pairs.map(({ cases, a, b }) => ({ patient: cases[0], a, b })),
      );
      return {
        variant: name,
        against: first.name,
        metric: heading,
        patients,
        difference,
        interval,
        pValue: test.pValue,
      };
    });
  });
}

/** Flattens an ablation into table records, one for each variant and seed. */
export function ablationRecords(rows: readonly AblationRow[]): Record<string, Cell>[] {
  return rows.flatMap(({ name: variant, description, runs }): Record<string, Cell>[] =>
    runs.length === 0
      ? [{ variant, description, status: 'failed' }]
      : runs.map(({ seed, figures }) => ({
          ...{ variant, description, status: 'ok', seed },
          ...Object.fromEntries(figures.map(({ key, value }) => [key, value])),
        })),
  );
}

/** One column of the ablation table: one metric for every variant. */
export interface AblationColumn extends Omit<Figure, 'value'> {
  /** The mean and standard deviation over the seeds, for each variant. */
  readonly cells: readonly Pick<Spread, 'mean' | 'deviation'>[];
}

/** Each figure's mean and deviation over the seeds, for every variant. */
export function ablationColumns(rows: readonly AblationRow[]): AblationColumn[] {
  const first = rows.flatMap(({ runs }) => runs[0]?.figures ?? []);
  return [...new Map(first.map((figure) => [figure.key, figure])).values()].map(
    ({ key, heading, digits }) => {
      const cells = rows.map(({ runs }) => {
        const { mean, deviation } = spreadOf(
          runs.map(({ figures }) => figures.find((one) => one.key === key)?.value ?? NaN),
        );
        return { mean, deviation };
      });
      return { key, heading, digits, cells };
    },
  );
}

import type { Cell } from '@tomokit/annotations';
import type { ComparisonRow, Evaluation } from '@tomokit/experiments';
import type { Figure, Series } from '../figures/plot.js';
import type { Document, ReportFiles } from '../page/document.js';
import { Markup } from '../page/markup.js';
import type { ResultTable } from '../result-table.js';

/** The whole cohort or its groups, in one form, so that the same code makes tables and figures of either. */
export interface Parts<Kind extends Evaluation> {
  readonly series: readonly Series<Kind>[];
  readonly table: (of: (evaluation: Kind) => ResultTable) => ResultTable;
  readonly figures: (figures: readonly Figure[]) => readonly Figure[];
}

/** All that a report says or shows differently for one task. */
export interface Reporting<Kind extends Evaluation = Evaluation> {
  readonly heading: string;
  /** Sentences on how the metrics were computed. `shared` are those that hold for every task. */
  policy(evaluation: Kind, shared: string[]): string[];
  caution?(evaluation: Kind): string | false;
  summary(evaluation: Kind): ResultTable;
  cases(evaluation: Kind): ResultTable['rows'];
  results(document: Document, parts: Parts<Kind>, all: Kind): Markup;
  /** The heading and note above the pictures of errors, of which there are `pictured`. */
  errors(document: Document, evaluation: Kind, pictured: number): Markup;
  /** A case's rows of `cases.csv`, the fields of `summary.json`, and any further files. */
  records(result: Kind['cases'][number]): Record<string, Cell>[];
  fields(evaluation: Kind): object;
  files?(evaluation: Kind): ReportFiles;
  /** The figures that show several methods together. */
  together(methods: readonly Series<Kind>[]): Figure[];
  readonly comparison: {
    readonly policy: readonly string[];
    /** Whether a metric has a row for each organ. */
    readonly isByOrgan: boolean;
    /** The metrics of each figure of differences, by its title. */
    readonly figures: Readonly<Record<string, readonly ComparisonRow['metric'][]>>;
  };
}

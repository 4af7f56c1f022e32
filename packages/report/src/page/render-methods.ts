import type { Evaluation } from '@tomokit/experiments';
import { groupBy } from '@tomokit/volume/internal';
import type { Figure, Series } from '../figures/plot.js';
import type { TrainingLog } from '../figures/training-figures.js';
import { cautionsOf, policyOf } from '../policy.js';
import type { ResultTable } from '../result-table.js';
import { describeCases } from '../tables/summary.js';
import { reportingOf } from '../tasks/index.js';
import { type ReportFiles, createDocument } from './document.js';
import { markup } from './markup.js';
import { modelsOf } from './models.js';
import { cautions, list } from './parts.js';
import { trainingOf } from './render-report.js';

/** The content of a page that compares several methods, for `renderMethods`. */
export interface MethodsPage {
  readonly title: string;
  /** Paragraphs of plain text above the tables. */
  readonly notes?: readonly string[];
  readonly tables: readonly ResultTable[];
  /** The methods to plot together: as FROC curves, or as each organ's Dice and HD95. */
  readonly methods?: readonly Series<Evaluation>[];
  readonly training?: readonly TrainingLog[];
}

const methodFigures = (methods: readonly Series<Evaluation>[]): Figure[] =>
  groupBy(methods, ({ evaluation }) => evaluation.task).flatMap((alike) =>
    reportingOf(alike[0].evaluation).together(alike),
  );

/** Renders a comparison of several methods: `report.html`, and its tables and figures as CSV and SVG. */
export function renderMethods(content: MethodsPage): ReportFiles {
  return methodsFiles(content, []);
}

export function methodsFiles(content: MethodsPage, figures: readonly Figure[]): ReportFiles {
  const { title, notes = [], tables, methods = [], training } = content;
  const document = createDocument();
  const about = (lines: (evaluation: Evaluation) => string[]): string[] =>
    methods.flatMap(({ name, evaluation }) => lines(evaluation).map((line) => `${name}: ${line}`));
  const policy = new Set(methods.flatMap(({ evaluation }) => policyOf(evaluation)));
  return document.finish(title, [
    cautions(about(cautionsOf)),
    ...notes.map((text) => markup`<p>${text}</p>`),
    ...tables.map((table) => document.table(table)),
    document.figures([...figures, ...methodFigures(methods)]),
    trainingOf(document, training),
    ...methods.map(({ name, evaluation }) => modelsOf(evaluation, `Model of ${name}`)),
    markup`<div class="policy">${list([...about((one) => [describeCases(one)]), ...policy])}</div>`,
  ]);
}

import type { Evaluation } from '@tomokit/experiments';
import { checkEvaluation } from '@tomokit/experiments/internal';
import { checkList } from '@tomokit/volume/internal';
import { type TrainingLog, trainingFigures } from '../figures/training-figures.js';
import type { Strip } from '../pictures/strip.js';
import { cautionsOf, policyOf } from '../policy.js';
import { type ResultTable, tableText } from '../result-table.js';
import { describeCases, summaryOf } from '../tables/summary.js';
import { reportingOf } from '../tasks/index.js';
import { type Document, type ReportFiles, createDocument } from './document.js';
import { errorsOf } from './errors.js';
import { type Markup, markup } from './markup.js';
import { describeModels, modelsOf } from './models.js';
import { type Picture, cautions, figure, list, table } from './parts.js';
import { resultsOf } from './results.js';

/** One section of a report: an evaluation, with the text, tables and pictures that go with it. */
export interface ReportSection {
  readonly evaluation: Evaluation;
  /** Default: the task's name. */
  readonly heading?: string;
  /** A paragraph of plain text above the figures. */
  readonly intro?: string;
  /** Further paragraphs. */
  readonly notes?: readonly string[];
  /** Further tables, shown after the evaluation's own. */
  readonly tables?: readonly ResultTable[];
  readonly training?: readonly TrainingLog[];
  /** Pictures of errors, from `renderMistake` or `renderOrganErrors`. */
  readonly errors?: readonly Strip[];
  readonly pictures?: readonly Picture[];
}

/** The options that apply to a whole report. */
export interface ReportOptions {
  /** Default "tomokit evaluation". */
  readonly title?: string;
}

export function trainingOf(document: Document, logs: readonly TrainingLog[] = []): Markup {
  return logs.length > 0 ? markup`<h3>Training</h3>${document.figures(trainingFigures(logs))}` : markup``;
}

function section(document: Document, content: ReportSection): Markup {
  const {
    evaluation,
    heading = reportingOf(evaluation).heading,
    intro,
    notes = [],
    tables = [],
    pictures = [],
  } = content;
  const findings = evaluation.cases.flatMap(({ name, findings }) =>
    findings.map(({ message }) => `${name}: ${message}`),
  );
  const rows = reportingOf(evaluation).cases(evaluation);
  return markup`<section>
<h2>${heading}</h2>
${cautions(cautionsOf(evaluation))}
${[intro, ...new Set([...notes, ...describeModels(evaluation)]), describeCases(evaluation)].map((text) => text && markup`<p>${text}</p>`)}
${document.table(summaryOf(evaluation))}
<div class="policy">${list(policyOf(evaluation))}</div>
${resultsOf(document, evaluation)}
${tables.map((one) => document.table(one))}
${modelsOf(evaluation)}
${trainingOf(document, content.training)}
${errorsOf(document, evaluation, content.errors)}
${pictures.length > 0 ? markup`<h3>Pictures</h3>${pictures.map(figure)}` : ''}
<h3>Cases</h3>
${table(tableText({ rows }))}
${findings.length > 0 ? markup`<h3>Notes</h3>${list(findings)}` : ''}
</section>`;
}

/** The page of `renderReport`, with each of its tables as CSV and each of its figures as SVG. */
export function renderReportFiles(
  sections: readonly ReportSection[],
  { title = 'tomokit evaluation' }: ReportOptions = {},
): ReportFiles {
  checkList(sections, 'the sections, as in [{ evaluation }],');
  for (const one of sections) checkEvaluation(one.evaluation);
  const document = createDocument();
  return document.finish(
    title,
    sections.map((one) => section(document, one)),
  );
}

/** Renders evaluations as one HTML page, which needs no other file, runs no script and loads nothing. */
export function renderReport(sections: readonly ReportSection[], options?: ReportOptions): string {
  return renderReportFiles(sections, options)['report.html'];
}

import type { Evaluation } from '@tomokit/experiments';
import { policyOf } from '../policy.js';
import { budgetTable, casesTable, describeCases, sizeTable, summaryTable } from '../tables.js';
import { frocFigure } from './froc-figure.js';
import { type Markup, markup } from './markup.js';
import { type Picture, figure, list, page, table } from './parts.js';

export interface ReportSection {
  readonly evaluation: Evaluation;
  /** Default: the task's name. */
  readonly heading?: string;
  /** A paragraph of plain text above the figures. */
  readonly intro?: string;
  readonly pictures?: readonly Picture[];
}

export interface ReportOptions {
  /** Default "tomokit evaluation". */
  readonly title?: string;
}

const taskHeadings = { aneurysm: 'Aneurysm detection', organs: 'Organ segmentation' };

function froc(evaluation: Evaluation): Markup | undefined {
  if (evaluation.task !== 'aneurysm' || evaluation.summary.lesions === 0) return undefined;
  return markup`<h3>FROC</h3><div class="beside">${frocFigure(evaluation)}${table(budgetTable(evaluation))}</div>
<h3>By size</h3>${table(sizeTable(evaluation))}`;
}

function section({
  evaluation,
  heading = taskHeadings[evaluation.task],
  intro,
  pictures = [],
}: ReportSection): Markup {
  const notes = evaluation.cases.flatMap(({ name, findings }) =>
    findings.map(({ message }) => `${name}: ${message}`),
  );
  return markup`<section>
<h2>${heading}</h2>
${intro && markup`<p>${intro}</p>`}
<p>${describeCases(evaluation)}</p>
${table(summaryTable(evaluation))}
<div class="policy">${list(policyOf(evaluation))}</div>
${froc(evaluation)}
${pictures.length > 0 ? markup`<h3>Pictures</h3>${pictures.map(figure)}` : ''}
<h3>Cases</h3>
${table(casesTable(evaluation))}
${notes.length > 0 ? markup`<h3>Notes</h3>${list(notes)}` : ''}
</section>`;
}

/** One HTML page that needs no other file, runs no script and loads nothing. */
export function renderReport(
  sections: readonly ReportSection[],
  { title = 'tomokit evaluation' }: ReportOptions = {},
): string {
  return page(title, sections.map(section));
}

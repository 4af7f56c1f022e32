import type { Evaluation } from '@tomokit/experiments';
import { policyOf } from '../policy.js';
import { type TextTable, budgetTable, casesTable, describeCases, summaryTable } from '../tables.js';
import { frocFigure } from './froc-figure.js';
import { type Markup, markup } from './markup.js';
import { styles } from './styles.js';

export interface Picture {
  readonly caption: string;
  readonly png: Uint8Array;
}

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

function table([headings, ...rows]: TextTable): Markup {
  return markup`<div class="table"><table>
<thead><tr>${headings.map((text) => markup`<th scope="col">${text}</th>`)}</tr></thead>
<tbody>${rows.map((row) => markup`\n<tr>${row.map((text) => markup`<td>${text}</td>`)}</tr>`)}</tbody>
</table></div>`;
}

function list(items: readonly string[]): Markup {
  return markup`<ul>${items.map((text) => markup`<li>${text}</li>`)}</ul>`;
}

function figure({ caption, png }: Picture): Markup {
  const base64 = btoa(Array.from(png, (byte) => String.fromCharCode(byte)).join(''));
  return markup`<figure><img alt="${caption}" src="data:image/png;base64,${base64}"><figcaption>${caption}</figcaption></figure>`;
}

function froc(evaluation: Evaluation): Markup | undefined {
  if (evaluation.task !== 'aneurysm' || evaluation.summary.lesions === 0) return undefined;
  return markup`<h3>FROC</h3><div class="beside">${frocFigure(evaluation)}${table(budgetTable(evaluation))}</div>`;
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
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${styles}</style>
</head>
<body>
<h1>${title}</h1>
${sections.map(section)}
<footer>For research, not for diagnosis.</footer>
</body>
</html>
`.text;
}

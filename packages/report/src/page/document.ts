import { type Figure, formatSvg, svgOf } from '../figures/plot.js';
import { type ResultTable, formatTableCsv, slug, tableText } from '../result-table.js';
import { type Markup, markup } from './markup.js';
import { page, table } from './parts.js';

/** The text of each file, by its path within a folder: `report.html`, `tables/*.csv` and `figures/*.svg`. */
export type ReportFiles = Record<string, string>;

/** Builds a page. It numbers the tables and figures, and also keeps each as a CSV or SVG file. */
export interface Document {
  table(table: ResultTable): Markup;
  /** Keeps a table as a CSV file only, for one that is too long to show. */
  attach(table: ResultTable): void;
  figures(figures: readonly Figure[]): Markup;
  finish(title: string, body: readonly Markup[]): ReportFiles;
}

export function createDocument(): Document {
  const files: ReportFiles = {};
  let [tables, figures] = [0, 0];

  function keep(folder: string, name: string, ending: string, text: string): void {
    const stem = `${folder}/${[...slug(name)].slice(0, 60).join('') || 'untitled'}`;
    let path = stem + ending;
    for (let n = 2; path in files; n++) path = `${stem}-${n}${ending}`;
    files[path] = text;
  }
  const attach = (result: ResultTable): void => keep('tables', result.name, '.csv', formatTableCsv(result));

  return {
    attach,
    table(result) {
      attach(result);
      const caption = markup`<strong>Table ${++tables}.</strong> ${result.title}`;
      return markup`<div class="result">${table(tableText(result), caption)}${result.note && markup`<p class="note">${result.note}</p>`}</div>\n`;
    },
    figures(list) {
      const shown = list.map((figure) => {
        keep('figures', figure.name, '.svg', formatSvg(figure));
        return markup`<figure>${svgOf(figure)}<figcaption><strong>Figure ${++figures}.</strong> ${figure.title}. ${figure.note}</figcaption></figure>\n`;
      });
      return markup`<div class="figures">${shown}</div>`;
    },
    finish: (title, body) => ({ 'report.html': page(title, body), ...files }),
  };
}

import { join } from 'node:path';
import { type Evaluation, formatScores } from '@tomokit/experiments';
import { checkList } from '@tomokit/volume/internal';
import { toPath } from '@tomokit/volume/node/internal';
import type { Path } from '@tomokit/volume-io/node';
import type { ReportFiles } from '../page/document.js';
import { type ReportOptions, type ReportSection, renderReportFiles } from '../page/render-report.js';
import { formatCasesCsv, formatSummaryJson } from '../records.js';
import { reportingOf } from '../tasks/index.js';
import { writeFolder } from './result-folder.js';

/** The options of `writeReport`: what the report holds besides the evaluation's own results. */
export interface WriteReportOptions extends ReportOptions, Omit<ReportSection, 'evaluation'> {
  /** Further fields of `summary.json`. */
  readonly summary?: object;
  /** The texts of further files, by name. */
  readonly files?: ReportFiles;
}

/** What `writeReport` wrote. */
export interface WrittenReport {
  /** The path of `report.html`. */
  readonly page: string;
  /** The content of `summary.json`. */
  readonly summary: object;
}

export const reportMark = 'summary.json';
export const reportNames = ['cases.csv', 'lesions.csv', reportMark, 'scores.json', 'report.html'];

/**
 * Writes the folder that `tomokit evaluate` does: `report.html` with its `tables` and `figures`, `cases.csv`,
 * `summary.json`, `scores.json` and, for aneurysms, `lesions.csv`. It writes all of them or none, replaces an
 * earlier report, and refuses to replace any other file.
 */
export async function writeReport(
  folder: Path,
  evaluation: Evaluation,
  options: WriteReportOptions = {},
): Promise<WrittenReport> {
  const out = toPath(folder, 'the folder, which comes first,');
  checkList(options.errors ?? [], 'the pictures of errors');
  const json = formatSummaryJson(evaluation, options);
  await writeFolder(
    { out, mark: reportMark },
    {
      [reportMark]: json,
      'scores.json': formatScores(evaluation),
      'cases.csv': formatCasesCsv(evaluation),
      ...reportingOf(evaluation).files?.(evaluation),
      ...options.files,
      ...renderReportFiles([{ ...options, evaluation }], options),
    },
  );
  return { page: join(out, 'report.html'), summary: JSON.parse(json) as object };
}

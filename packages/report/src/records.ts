import { type Cell, formatTable } from '@tomokit/annotations';
import {
  type AneurysmEvaluation,
  type CaseResult,
  type Evaluation,
  groupingsOf,
  organStatistics,
} from '@tomokit/experiments';
import { checkEvaluation } from '@tomokit/experiments/internal';
import { cautionsOf, policyOf } from './policy.js';
import { budgetPoints } from './tables/aneurysm-tables.js';
import { countStatuses } from './tables/summary.js';

const summaryVersion = 1;

const rounded = (value: number | undefined): Cell => value && Number(value.toFixed(6));

const notesOf = ({ findings }: CaseResult<unknown>): string =>
  findings.map(({ message }) => message).join(' | ');

/** The text of `cases.csv`: a row for each case, or for each organ of each case. An unknown value is empty. */
export function formatCasesCsv(evaluation: Evaluation): string {
  checkEvaluation(evaluation);
  if (evaluation.task === 'aneurysm') {
    return formatTable(
      evaluation.cases.map((result) => ({
        case: result.name,
        status: result.status,
        aneurysms: result.score?.lesions.length,
        found: result.score?.found,
        sensitivity: rounded(result.score?.sensitivity),
        false_positives: result.status === 'scored' ? result.score?.falsePositives : undefined,
        notes: notesOf(result),
      })),
    );
  }
  return formatTable(
    evaluation.cases.flatMap((result) =>
      (result.score ?? [undefined]).map((score) => ({
        case: result.name,
        status: result.status,
        organ: score?.organ,
        presence: score?.presence,
        dice: rounded(score?.dice),
        kappa: rounded(score?.kappa),
        surface_dice: rounded(score?.surfaceDice),
        hd95_mm: rounded(score?.hausdorff95Mm),
        hausdorff_mm: rounded(score?.hausdorffMm),
        reference_ml: rounded(score?.referenceMl),
        prediction_ml: result.status === 'scored' ? rounded(score?.predictionMl) : undefined,
        notes: notesOf(result),
      })),
    ),
  );
}

/** The text of `lesions.csv`: a row for each aneurysm, with the score of its best hit. */
export function formatLesionsCsv(evaluation: AneurysmEvaluation): string {
  checkEvaluation(evaluation, 'aneurysm');
  const rows = evaluation.cases.flatMap(({ name, score: match }) =>
    (match?.spheres ?? []).map(({ centre, radiusMm }, i) => {
      const [x_mm, y_mm, z_mm, diameter_mm] = [...centre, 2 * radiusMm].map(rounded);
      const score = match?.lesions[i].score;
      return { case: name, x_mm, y_mm, z_mm, diameter_mm, found: score !== undefined, score };
    }),
  );
  return formatTable(rows, ['case', 'x_mm', 'y_mm', 'z_mm', 'diameter_mm', 'found', 'score']);
}

function resultsOf(evaluation: Evaluation): object {
  const statuses = countStatuses(evaluation.cases);
  if (evaluation.task === 'organs') {
    const { toleranceMm, summary } = evaluation;
    return { statuses, toleranceMm, ...summary, statistics: organStatistics(evaluation) };
  }
  const { rule, threshold, summary, frocArea, intervals, perPatient, bySize, froc } = evaluation;
  const operatingPoints = budgetPoints(evaluation);
  return {
    statuses,
    rule,
    threshold,
    ...summary,
    frocArea,
    intervals,
    perPatient,
    bySize,
    operatingPoints,
    froc,
  };
}

function summaryRecord(evaluation: Evaluation): object {
  const { task, split = 'all', models = [], cases } = evaluation;
  return {
    format: 'tomokit-evaluation',
    formatVersion: summaryVersion,
    task,
    split,
    models,
    ...resultsOf(evaluation),
    groups: groupingsOf(evaluation).flatMap(({ column, groups }) =>
      groups.map((group) => ({ column, value: group.value, ...resultsOf(group.evaluation) })),
    ),
    trainedOn: cases.filter(({ trainedOn }) => trainedOn).map(({ name }) => name),
    cautions: cautionsOf(evaluation),
    findings: cases.flatMap(({ name, findings }) => findings.map((finding) => ({ case: name, ...finding }))),
    policy: policyOf(evaluation),
  };
}

/** The text of `summary.json`. An undefined rate or mean is `null`. `summary` holds further fields. */
export function formatSummaryJson(
  evaluation: Evaluation,
  { summary }: { readonly summary?: object } = {},
): string {
  checkEvaluation(evaluation);
  return `${JSON.stringify({ ...summaryRecord(evaluation), ...summary }, null, 2)}\n`;
}

import { formatTable } from '@tomokit/annotations';
import { type Evaluation, groupingsOf } from '@tomokit/experiments';
import { checkEvaluation } from '@tomokit/experiments/internal';
import { cautionsOf, policyOf } from './policy.js';
import { countStatuses } from './tables/summary.js';
import { reportingOf } from './tasks/index.js';

const summaryVersion = 1;

/** The text of `cases.csv`: a row for each case, or for each organ of each case. An unknown value is empty. */
export function formatCasesCsv(evaluation: Evaluation): string {
  checkEvaluation(evaluation);
  const rows = evaluation.cases.flatMap((result) => {
    const notes = result.findings.map(({ message }) => message).join(' | ');
    return reportingOf(evaluation)
      .records(result)
      .map((cells) => ({ case: result.name, status: result.status, ...cells, notes }));
  });
  return formatTable(rows);
}

const resultsOf = (evaluation: Evaluation): object => ({
  statuses: countStatuses(evaluation.cases),
  ...reportingOf(evaluation).fields(evaluation),
});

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

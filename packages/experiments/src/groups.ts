import { groupBy } from '@tomokit/volume/internal';
import { type CaseResult, type Evaluation, type OrganEvaluation, checkEvaluation } from './evaluation.js';
import { summariseAneurysms } from './summarise-aneurysms.js';
import { summariseOrganCases } from './summarise-organs.js';

const summaries = {
  aneurysm: summariseAneurysms,
  organs: (cases: OrganEvaluation['cases']) => ({ summary: summariseOrganCases(cases) }),
};

/** An evaluation with the figures that follow from its cases. */
export const summarised = (
  scores: Pick<Evaluation, 'task'> & { cases: readonly CaseResult<unknown>[] },
): Evaluation => ({ ...scores, ...summaries[scores.task](scores.cases as never) }) as Evaluation;

/** Restricts an evaluation to the cases that `keep` accepts, and recomputes its summary. */
export function selectCases<Kind extends Evaluation>(
  evaluation: Kind,
  keep: (one: CaseResult<unknown>) => boolean,
): Kind {
  checkEvaluation(evaluation);
  return summarised({ ...evaluation, cases: evaluation.cases.filter(keep) }) as Kind;
}

/** An evaluation divided into subgroups by one manifest column. */
export interface CohortGrouping<Kind extends Evaluation = Evaluation> {
  readonly column: string;
  readonly groups: readonly { readonly value: string; readonly evaluation: Kind }[];
}

/** Equal for cells that differ only in letter case or spacing. */
export const groupKey = (cell = ''): string => cell.toLowerCase().replace(/\s+/g, ' ');

/** Cached, as a report asks several times and each group costs a bootstrap. */
const known = new WeakMap<Evaluation, CohortGrouping[]>();

/** Divides an evaluation into subgroups by each column in its cases' `groups`. Empty cells form one too. */
export function groupingsOf<Kind extends Evaluation>(evaluation: Kind): CohortGrouping<Kind>[] {
  checkEvaluation(evaluation);
  if (known.has(evaluation)) return known.get(evaluation) as CohortGrouping<Kind>[];
  const cases: CaseResult<unknown>[] = evaluation.cases.filter(({ score }) => score);
  const groupings = Object.keys(cases[0]?.groups ?? {}).map((column) => ({
    column,
    groups: groupBy(cases, ({ groups }) => groupKey(groups?.[column]))
      .map((members) => ({
        value: members[0].groups?.[column] || '(not given)',
        evaluation: selectCases(evaluation, (one) => members.includes(one)),
      }))
      .sort((a, b) => a.value.localeCompare(b.value, 'en', { numeric: true })),
  }));
  known.set(evaluation, groupings);
  return groupings;
}

import { formatTable } from '@tomokit/annotations';
import type { AneurysmEvaluation } from '@tomokit/experiments';
import { checkEvaluation } from '@tomokit/experiments/internal';
import { frocFigure, sizeFigure } from '../figures/aneurysm-figures.js';
import type { Document } from '../page/document.js';
import { Markup, markup } from '../page/markup.js';
import { listMistakes } from '../pictures/mistakes.js';
import { stored } from '../result-table.js';
import {
  aneurysmCases,
  aneurysmSummary,
  budgetPoints,
  budgetTable,
  frocAreaDefinition,
  frocTable,
  sizeTable,
} from '../tables/aneurysm-tables.js';
import type { Reporting } from './reporting.js';

const hitRules = {
  official:
    "Hit rule: official (ADAM challenge). A detection hits an aneurysm if it lies within the aneurysm's radius of its centre.",
  component:
    'Hit rule: component (Assis et al.). A detection hits an aneurysm if it lies in its connected component of the reference mask.',
};

/** The text of `lesions.csv`: a row for each aneurysm, with the score of its best hit. */
export function formatLesionsCsv(evaluation: AneurysmEvaluation): string {
  checkEvaluation(evaluation, 'aneurysm');
  const rows = evaluation.cases.flatMap(({ name, score: match }) =>
    (match?.spheres ?? []).map(({ centre, radiusMm }, i) => {
      const [x_mm, y_mm, z_mm, diameter_mm] = [...centre, 2 * radiusMm].map(stored);
      const score = match?.lesions[i].score;
      return { case: name, x_mm, y_mm, z_mm, diameter_mm, found: score !== undefined, score };
    }),
  );
  return formatTable(rows, ['case', 'x_mm', 'y_mm', 'z_mm', 'diameter_mm', 'found', 'score']);
}

function errors(document: Document, evaluation: AneurysmEvaluation, pictured: number): Markup {
  const mistakes = listMistakes(evaluation);
  document.attach({
    name: 'mistakes',
    title: 'Misses and false positives',
    rows: [
      ['Number', 'Case', 'Kind', 'x, mm', 'y, mm', 'z, mm', 'Diameter, mm', 'Score'],
      ...mistakes.map((one) => [
        one.number,
        one.case,
        one.kind,
        ...one.centre,
        one.diameterMm ?? NaN,
        one.score ?? NaN,
      ]),
    ],
  });
  const misses = mistakes.filter(({ kind }) => kind === 'miss').length;
  const shown =
    pictured < mistakes.length
      ? `${pictured} of ${mistakes.length} are pictured; tables/mistakes.csv lists all`
      : 'All are pictured';
  return markup`<h3>Misses and false positives</h3>
<p class="note">Misses: ${misses}, from the largest down. False positives: ${mistakes.length - misses}, from the highest score down. ${shown}.
A solid blue ring is a reference aneurysm, a dashed orange one the false positive. MIP: the axial maximum over a slab half as thick as a panel is wide. Positions are in RAS.</p>`;
}

export const detection: Reporting<AneurysmEvaluation> = {
  heading: 'Aneurysm detection',
  policy: (evaluation, shared) => [
    hitRules[evaluation.rule],
    'Further hits on one aneurysm are not false positives. Healthy cases count for false positives, and have no sensitivity.',
    'If a prediction is missing, its aneurysms are missed, and the case does not lower the rate of false positives.',
    'The FROC curve covers the listed detections only, so it ends at the threshold that they were made with.',
    frocAreaDefinition,
    'Per-patient sensitivity: of the patients with an aneurysm, those in whom one was found. Specificity: of the others, those with a prediction for every scan and no false positive.',
    'Treated and uncertain aneurysms are not counted, and a detection inside one is not a false positive.',
    ...(evaluation.threshold === undefined
      ? []
      : [`Detections that score under ${evaluation.threshold} were dropped.`]),
    ...shared,
    'A per-patient rate or a sensitivity by size of 0 or 1 has the exact binomial interval over its patients instead.',
  ],
  caution({ cases }) {
    const scores = cases.flatMap(({ score }) => score?.detections ?? []);
    const isUnranked = scores.length > 0 && scores.every(({ score }) => score === 1);
    return (
      isUnranked &&
      'The detections have no scores to rank them by, so the FROC curve is one point and its area says little.'
    );
  },
  summary: aneurysmSummary,
  cases: aneurysmCases,
  results(document, { series, table, figures }) {
    if (series.every(({ evaluation }) => evaluation.summary.lesions === 0)) return markup``;
    document.attach(table(frocTable));
    return markup`${document.figures(figures([frocFigure(series), sizeFigure(series)]))}
${document.table(table(budgetTable))}${document.table(table(sizeTable))}`;
  },
  errors,
  records: ({ score, status }) => [
    {
      aneurysms: score?.lesions.length,
      found: score?.found,
      sensitivity: stored(score?.sensitivity),
      false_positives: status === 'scored' ? score?.falsePositives : undefined,
    },
  ],
  fields(evaluation) {
    const { rule, threshold, summary, frocArea, intervals, perPatient, bySize, froc } = evaluation;
    const operatingPoints = budgetPoints(evaluation);
    return { rule, threshold, ...summary, frocArea, intervals, perPatient, bySize, operatingPoints, froc };
  },
  files: (evaluation) => ({ 'lesions.csv': formatLesionsCsv(evaluation) }),
  together(methods) {
    const shown = methods.filter(({ evaluation }) => evaluation.summary.lesions > 0);
    return shown.length > 0 ? [frocFigure(shown), sizeFigure(shown)] : [];
  },
  comparison: {
    policy: [
      'Pooled sensitivity and the FROC area have no value for each patient, and so no test. The p-values are not adjusted.',
      'A missing prediction misses its aneurysms and fails specificity; its false positives are unknown, so neither side counts that scan for them.',
    ],
    isByOrgan: false,
    figures: {
      'Sensitivity or specificity': ['meanSensitivity', 'specificity', 'pooledSensitivity', 'frocArea'],
      'False positives': ['falsePositivesPerCase'],
    },
  },
};

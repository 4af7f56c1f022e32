import { type OrganEvaluation, organStatistics } from '@tomokit/experiments';
import { agreementFigure, spreadFigure } from '../figures/organ-figures.js';
import { markup } from '../page/markup.js';
import { errorKinds } from '../pictures/organ-errors.js';
import { stored } from '../result-table.js';
import { organCases, organHeadings, organSummary, spreadTable, volumeTable } from '../tables/organ-tables.js';
import type { Reporting } from './reporting.js';

export const segmentation: Reporting<OrganEvaluation> = {
  heading: 'Organ segmentation',
  policy: (evaluation, shared) => [
    `Surface Dice is weighted by area, at a tolerance of ${evaluation.toleranceMm} mm. HD95 and the mean surface distance are between border voxels, Hausdorff between filled masks.`,
    "An organ that only one side has scores 0, with the scan's diagonal as its distances. A missing prediction misses every organ.",
    'An organ that neither side has is left out of the means. "All organs" is the mean within each case, then over the cases.',
    'Voxels with the ignore label count for neither side, and an organ that was not outlined in a case is not scored there.',
    ...shared,
  ],
  summary: organSummary,
  cases: organCases,
  results(document, { series, table, figures }, all) {
    const statistics = new Map(series.map(({ evaluation }) => [evaluation, organStatistics(evaluation)]));
    const measured = (statistics.get(all) ?? organStatistics(all)).filter(({ volume }) => volume.count > 0);
    const metrics = ['dice', 'surfaceDice', 'hausdorff95Mm', 'hausdorffMm'] as const;
    return markup`${document.figures(figures(metrics.map((metric) => spreadFigure(series, metric))))}
${document.table(table((one) => spreadTable(statistics.get(one)!)))}
${document.table(table((one) => volumeTable(statistics.get(one)!)))}
${document.figures(figures(measured.map((organ) => agreementFigure(series, organ))))}`;
  },
  errors(_, evaluation, pictured) {
    const { length } = evaluation.cases.filter(({ status }) => status === 'scored');
    const keys = errorKinds.map(
      ({ name, colour }) =>
        markup`<span class="key" style="background: rgb(${colour.join()})"></span>${name}`,
    );
    return markup`<h3>Errors of each case</h3><p class="note">${pictured} of ${length} cases, from the lowest mean Dice up. Each plane is the one that cuts the most wrong voxels.<br>${keys}</p>`;
  },
  records: (result) =>
    (result.score ?? [undefined]).map((score) => ({
      organ: score?.organ,
      presence: score?.presence,
      dice: stored(score?.dice),
      kappa: stored(score?.kappa),
      surface_dice: stored(score?.surfaceDice),
      hd95_mm: stored(score?.hausdorff95Mm),
      hausdorff_mm: stored(score?.hausdorffMm),
      reference_ml: stored(score?.referenceMl),
      prediction_ml: result.status === 'scored' ? stored(score?.predictionMl) : undefined,
      mean_surface_distance_mm: stored(score?.meanSurfaceDistanceMm),
    })),
  fields: (evaluation) => ({
    toleranceMm: evaluation.toleranceMm,
    ...evaluation.summary,
    statistics: organStatistics(evaluation),
  }),
  together: (methods) => [spreadFigure(methods, 'dice'), spreadFigure(methods, 'hausdorff95Mm')],
  comparison: {
    policy: [
      "Holm's method adjusts p over the organs of one metric.",
      'Where one side invents an organ, the side that rightly has none scores 1, and 0 mm.',
    ],
    isByOrgan: true,
    figures: { [organHeadings.dice]: ['dice'], [organHeadings.hausdorff95Mm]: ['hausdorff95Mm'] },
  },
};

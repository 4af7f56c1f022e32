import { join } from 'node:path';
import { type Case, type Dataset, type LabelNames, ignoreLabel } from '@tomokit/datasets';
import { distinctOrgans, findOrgan } from '@tomokit/datasets/internal';
import { listOrgans, loadOrgans, readLabelNames, readOrganMap } from '@tomokit/datasets/node';
import {
  type Finding,
  type Grid,
  type LabelMap,
  TomokitError,
  labelMapOn,
  voxelCount,
} from '@tomokit/volume';
import { checkList, warning } from '@tomokit/volume/internal';
import { type Path, caseName } from '@tomokit/volume-io/node';
import type { OrganEvaluation, OrganScore } from '../evaluation.js';
import { isRespaced } from '../is-respaced.js';
import {
  type ScoreOrgansOptions,
  defaultToleranceMm,
  scoreOrgans,
  unlabelledScore,
} from '../score-organs.js';
import { summariseOrganCases } from '../summarise-organs.js';
import { type CohortOptions, type Plan, planScoring, scoreCases, volumesIn } from './score-cases.js';

/** How predicted labels are scored. */
export interface OrganEvaluationOptions extends CohortOptions, Pick<ScoreOrgansOptions, 'toleranceMm'> {
  /** Of the reference's labels, where neither the data set nor the files name them. */
  readonly names?: LabelNames;
  /** Which of the reference's organs to score. Default: all. */
  readonly organs?: readonly string[];
  /** Is shown each case that has a prediction, with its two maps as they were scored. */
  readonly onLabels?: (entry: Case, maps: ScoredMaps) => Promise<void>;
}

/** On the scan's grid. Label i + 1 is the organ of `score[i]`. */
export interface ScoredMaps {
  readonly reference: LabelMap;
  readonly prediction: LabelMap;
  readonly score: readonly OrganScore[];
}

/** `labels.nii.gz`, a segmentation or masks in a case's folder; in any format. */
async function findLabels(folder: string): Promise<string | undefined> {
  const files = await volumesIn(folder);
  const named = files.filter((path) => /\.seg\.nrrd$/i.test(path));
  const inner = join(folder, 'segmentations');
  return (
    files.find((path) => caseName(path) === 'labels') ??
    (named.length === 1 ? named[0] : undefined) ??
    ((await volumesIn(inner)).length > 0 ? inner : files.length > 0 ? folder : undefined)
  );
}

async function organsToScore(
  { cases }: Plan,
  { names, predictionNames, organs: asked }: OrganEvaluationOptions,
): Promise<string[]> {
  if (asked !== undefined) checkList(asked, 'the organs');
  const known = await listOrgans(
    cases.map(({ entry }) => entry),
    names,
  );
  const unknown = asked?.find(
    (organ) => findOrgan(organ, known) < 0 && known.every((name) => findOrgan(name, [organ]) < 0),
  );
  if (unknown !== undefined)
    throw new TomokitError('bad-argument', `the reference has no ${unknown}, only ${known.join(', ')}`);
  const predicted = new Set<string>();
  for (const { prediction } of cases) {
    // A file that cannot be read is reported when its case is scored.
    for (const name of prediction ? await readLabelNames(prediction, predictionNames).catch(() => []) : [])
      predicted.add(name);
  }
  const organs = distinctOrgans(asked ?? known, [...known, ...predicted]);
  if (
    predicted.size === 0 ||
    organs.length === 0 ||
    [...predicted].some((name) => findOrgan(name, organs) >= 0)
  )
    return organs;
  throw new TomokitError(
    'bad-input',
    `no label has the same name on both sides: the predictions have ${distinctOrgans(predicted).join(', ')}, and the reference has ${organs.join(', ')}`,
  );
}

async function nameFindings(
  entry: Case,
  path: string,
  organs: readonly string[],
  given?: LabelNames,
): Promise<Finding[]> {
  const names = distinctOrgans(await readLabelNames(path, given));
  if (names.length === 0) {
    const isNamed = !entry.labelNames && (await readLabelNames(entry.label!)).length > 0;
    return isNamed
      ? [
          warning(
            'unnamed',
            'the reference names its labels but the prediction does not, so the default numbering is assumed',
          ),
        ]
      : [];
  }
  const places = new Set(names.map((name) => findOrgan(name, organs)));
  const lacking = organs.filter((_, i) => !places.has(i));
  return lacking.length > 0
    ? [warning('not-predicted', `the prediction has no label named ${lacking.join(', ')}`)]
    : [];
}

async function scoreCase(
  entry: Case,
  path: string | undefined,
  organs: readonly string[],
  options: OrganEvaluationOptions,
): Promise<ScoredMaps & { findings: Finding[]; unlabelled: string[] }> {
  const { names, predictionNames, toleranceMm } = options;
  const reference = await loadOrgans(entry, { organs, fallback: names });
  const { labels: truth, unlabelled } = reference;
  const resample = (grid: Grid) => entry.resample === true || isRespaced(grid, truth);
  const { labels, overlapped, findings } = path
    ? await readOrganMap(path, truth, {
        organs,
        labelNames: predictionNames,
        fallback: entry.labelNames ?? names,
        resample,
      })
    : { labels: labelMapOn(truth, new Uint8Array(voxelCount(truth))), overlapped: [], findings: [] };
  const [expected, actual] = [truth.data, labels.data];
  for (let i = 0; i < expected.length; i++) {
    if (expected[i] === ignoreLabel) expected[i] = actual[i] = 0;
    else if (actual[i] === ignoreLabel) actual[i] = 0;
  }
  const score = scoreOrgans(truth, labels, { organs, toleranceMm }).map((one) =>
    unlabelled.includes(one.organ) ? unlabelledScore(one) : one,
  );
  // What is not scored must not be pictured as an error.
  const unscored = unlabelled.map((organ) => organs.indexOf(organ) + 1);
  for (let i = 0; unscored.length > 0 && i < actual.length; i++)
    if (unscored.includes(actual[i])) actual[i] = 0;
  // One map cannot hold overlapping organs, so each of these is read again by itself.
  for (const organ of new Set([...reference.overlapped, ...overlapped])) {
    [score[organs.indexOf(organ)]] = (await scoreCase(entry, path, [organ], options)).score;
  }
  return {
    reference: truth,
    prediction: labels,
    score,
    unlabelled,
    findings: [...reference.findings, ...findings],
  };
}

/** Scores each case's predicted labels against its reference. Organs are matched by name. */
export async function evaluateOrgans(
  dataset: Dataset,
  folder: Path,
  options: OrganEvaluationOptions = {},
): Promise<OrganEvaluation> {
  const plan = await planScoring(
    dataset,
    folder,
    { column: 'label', file: 'labels.nii.gz', find: findLabels },
    options,
  );
  const organs = await organsToScore(plan, options);
  const cases = await scoreCases(
    plan,
    async (entry, path) => {
      const { findings, unlabelled, ...maps } = await scoreCase(entry, path, organs, options);
      if (path) await options.onLabels?.(entry, maps);
      const scored = organs.filter((organ) => !unlabelled.includes(organ));
      return {
        score: maps.score,
        findings: [
          ...findings,
          ...(path ? await nameFindings(entry, path, scored, options.predictionNames) : []),
        ],
      };
    },
    options,
  );
  const { toleranceMm = defaultToleranceMm } = options;
  const { split, models } = plan;
  return { task: 'organs', toleranceMm, split, models, cases, summary: summariseOrganCases(cases) };
}

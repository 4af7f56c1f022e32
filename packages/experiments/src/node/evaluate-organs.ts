import { join } from 'node:path';
import { type Case, type Dataset, type LabelNames, type Regions, ignoreLabel } from '@tomokit/datasets';
import { distinctOrgans, findOrgan, isRelated, regionsOfOrgan } from '@tomokit/datasets/internal';
import { type OrganSurvey, loadOrgans, surveyOrgans } from '@tomokit/datasets/node';
import { layersOrNone, namesOfLayer, paintLayers } from '@tomokit/datasets/node/internal';
import { ConfusionAccumulator } from '@tomokit/metrics-kappa';
import { type Finding, type Grid, type LabelMap, TomokitError } from '@tomokit/volume';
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
import { type PredictedLabels, assertNumberedAlike, predictedLabels } from './predicted-labels.js';
import { type CohortOptions, type Plan, planScoring, scoreCases, volumesIn } from './score-cases.js';

/** How predicted labels are scored. */
export interface OrganEvaluationOptions extends CohortOptions, Pick<ScoreOrgansOptions, 'toleranceMm'> {
  /** The names of the reference's label values, if neither the data set nor the files give them. */
  readonly names?: LabelNames;
  /** Which of the reference's organs to score. Default: all. */
  readonly organs?: readonly string[];
  /** Called for each case that has a prediction, with the two label maps as they were scored. */
  readonly onLabels?: (entry: Case, maps: ScoredMaps) => Promise<void>;
}

/** A case's reference and prediction, on the scan's grid. Label i + 1 is the organ of `score[i]`. */
export interface ScoredMaps {
  readonly reference: LabelMap;
  readonly prediction: LabelMap;
  readonly score: readonly OrganScore[];
}

/** `labels.nii.gz`, a segmentation or masks in a case's folder; in any format. */
async function findLabels(folder: string): Promise<string | undefined> {
  const files = await volumesIn(folder);
  const named = files.filter((path) => /\.(seg\.nrrd|dcm)$/i.test(path));
  const inner = join(folder, 'segmentations');
  return (
    files.find((path) => caseName(path) === 'labels') ??
    (named.length === 1 ? named[0] : undefined) ??
    ((await volumesIn(inner)).length > 0 ? inner : files.length > 0 ? folder : undefined)
  );
}

/** What every case is scored by. */
interface Scoring extends Pick<OrganSurvey, 'notOutlined'> {
  readonly organs: readonly string[];
  /** The reference's regions, or else the predictions'. */
  readonly regions?: Regions;
  readonly predicted: PredictedLabels;
  readonly toleranceMm?: number;
  /** Sums the confusion of predictions whose numbering is assumed, to test that assumption. */
  readonly pooled?: ConfusionAccumulator;
}

async function planOrgans(
  cases: Plan['cases'],
  survey: OrganSurvey,
  options: OrganEvaluationOptions,
): Promise<Scoring> {
  const { organs: asked, toleranceMm } = options;
  const named = new Set<string>();
  let own: Regions | undefined;
  for (const { entry } of cases)
    for (const layer of await layersOrNone(entry)) {
      for (const name of namesOfLayer(layer)) named.add(name);
      own ??= layer.regions;
    }
  const listed = distinctOrgans(named).filter((name) => survey.organs.some((one) => isRelated(one, name)));
  const known = distinctOrgans([...Object.keys(own ?? {}), ...listed]);
  const unknown = asked?.find((organ) => !known.some((name) => isRelated(name, organ)));
  if (unknown !== undefined && known.length > 0)
    throw new TomokitError('bad-argument', `the reference has no ${unknown}, only ${known.join(', ')}`);
  const predicted = await predictedLabels(cases, options);
  const { names } = predicted;
  const organs = distinctOrgans(asked ?? known, [...known, ...names]);
  if (names.length > 0 && organs.length > 0 && names.every((name) => findOrgan(name, organs) < 0)) {
    throw new TomokitError(
      'bad-input',
      `no label has the same name on both sides: the predictions have ${distinctOrgans(names).join(', ')}, and the reference has ${organs.join(', ')}. Rename a label map's numbers with --pred-labels or --labels, and a mask by its file's name`,
    );
  }
  const isOutlined = (organ: string) =>
    survey.organs.some((name) => isRelated(name, organ) && !survey.notOutlined.includes(name));
  return {
    organs,
    notOutlined: organs.filter((organ) => findOrgan(organ, listed) >= 0 && !isOutlined(organ)),
    regions: own ?? predicted.regions,
    predicted,
    toleranceMm,
    pooled: predicted.assumed && new ConfusionAccumulator({ classes: Math.max(2, organs.length + 1) }),
  };
}

async function scoreCase(
  entry: Case,
  path: string | undefined,
  scoring: Scoring,
): Promise<ScoredMaps & { findings: Finding[] }> {
  const { organs, regions, predicted, toleranceMm, pooled } = scoring;
  const reference = await loadOrgans(entry, scoring);
  const { labels: truth, unlabelled } = reference;
  const resample = (grid: Grid) => entry.resample === true || isRespaced(grid, truth);
  const layers = path ? await predicted.open(path, entry) : [];
  const { labels, overlapped, findings } = await paintLayers(layers, truth, { organs, regions, resample });
  const [expected, actual] = [truth.data, labels.data];
  for (let i = 0; i < expected.length; i++) {
    if (expected[i] === ignoreLabel) expected[i] = actual[i] = 0;
    else if (actual[i] === ignoreLabel) actual[i] = 0;
  }
  if (layers.some(({ names }) => names === predicted.assumed?.labelNames)) pooled?.add(truth, labels);
  const score = scoreOrgans(truth, labels, { organs, toleranceMm }).map((one) =>
    unlabelled.includes(one.organ) ? unlabelledScore(one) : one,
  );
  // What is not scored must not be pictured as an error.
  const unscored = unlabelled.map((organ) => organs.indexOf(organ) + 1);
  for (let i = 0; unscored.length > 0 && i < actual.length; i++)
    if (unscored.includes(actual[i])) actual[i] = 0;
  // One map cannot hold overlapping organs or regions, so each of these is read again by itself.
  const wide = Object.entries(regions ?? {}).filter(([, numbers]) => numbers.length > 1);
  const whole = [...reference.overlapped, ...overlapped, ...wide.map(([name]) => name)];
  for (const [i, organ] of organs.entries()) {
    if (organs.length > 1 && findOrgan(organ, whole) >= 0)
      [score[i]] = (await scoreCase(entry, path, { ...scoring, organs: [organ], pooled: undefined })).score;
  }
  const names = layers.flatMap((layer) => [...namesOfLayer(layer), ...Object.keys(layer.regions ?? {})]);
  const places = new Set(
    names.flatMap((name) => [name, ...regionsOfOrgan(regions, name)]).map((name) => findOrgan(name, organs)),
  );
  const lacking = organs.filter((organ, i) => !places.has(i) && !unlabelled.includes(organ));
  if (names.length > 0 && lacking.length > 0)
    findings.push(warning('not-predicted', `the prediction has no label named ${lacking.join(', ')}`));
  return { reference: truth, prediction: labels, score, findings: [...reference.findings, ...findings] };
}

/** Warns of organs that only the prediction has, since the reference may simply not have outlined them. */
function spuriousFindings({ labelled }: Case, score: readonly OrganScore[]): Finding[] {
  const spurious = score.filter(({ presence }) => presence === 'spurious').map(({ organ }) => organ);
  if (labelled || spurious.length === 0) return [];
  const message = `only the prediction has ${spurious.join(', ')}, which scores 0. If the reference is partial, list what it outlines in the manifest column labelled`;
  return [warning('spurious', message)];
}

/** Scores each case's predicted labels against its reference. Organs are matched by name. */
export async function evaluateOrgans(
  dataset: Dataset,
  folder: Path,
  options: OrganEvaluationOptions = {},
): Promise<OrganEvaluation> {
  const { names: fallback, signal, onProgress, toleranceMm = defaultToleranceMm } = options;
  if (options.organs !== undefined) checkList(options.organs, 'the organs');
  const listed = await planScoring(
    dataset,
    folder,
    { column: 'label', file: 'labels.nii.gz', find: findLabels },
    options,
  );
  const survey = await surveyOrgans(dataset.cases, { fallback, signal, onProgress });
  const named = new Map(dataset.cases.map((entry, i) => [entry, survey.cases[i]]));
  const plan = { ...listed, cases: listed.cases.map((one) => ({ ...one, entry: named.get(one.entry)! })) };
  const scoring = await planOrgans(plan.cases, survey, options);
  const cases = await scoreCases(
    plan,
    async (entry, path) => {
      const { findings, ...maps } = await scoreCase(entry, path, scoring);
      if (path) await options.onLabels?.(entry, maps);
      return { score: maps.score, findings: [...findings, ...spuriousFindings(entry, maps.score)] };
    },
    options,
  );
  const { organs, pooled, predicted } = scoring;
  if (pooled) assertNumberedAlike(pooled, organs, predicted.assumed!.labelNames!);
  const { split, models } = plan;
  const findings = [...survey.findings, ...predicted.findings];
  return { task: 'organs', toleranceMm, split, models, cases, findings, summary: summariseOrganCases(cases) };
}

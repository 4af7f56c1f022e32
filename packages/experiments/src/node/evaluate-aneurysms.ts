import { dirname, join } from 'node:path';
import { drawSpheres, parseAdamResult, parseDetectionsCsv, spheresFromMask } from '@tomokit/annotations';
import { type Case, type Dataset, ifPresent, loadLesions } from '@tomokit/datasets/node';
import { type HitRule, type LesionReference, type ScoredPoint, matchDetections } from '@tomokit/metrics-adam';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type Sphere,
  TomokitError,
  aboutFile,
  applyAffine,
  assertSameGrid,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { readText, readVolumeInfo } from '@tomokit/volume-io/node';
import type { AneurysmEvaluation, AneurysmScore } from '../evaluation.js';
import { summariseAneurysms } from '../summarise-aneurysms.js';
import { type CohortOptions, planScoring, scoreCases } from './score-cases.js';

export interface AneurysmEvaluationOptions extends CohortOptions {
  /** Default `official`. */
  readonly rule?: HitRule;
  /** Detections that score less are dropped. Default: none is. */
  readonly threshold?: number;
}

/** A sphere that falls between voxel centres keeps its nearest voxel, or it could not be missed. */
function drawEverySphere(spheres: readonly Sphere[], scan: Grid): LabelMap {
  const toVoxel = invertAffine(scan.affine);
  const cores = spheres.map(({ centre }) => {
    const voxel = applyAffine(toVoxel, centre);
    const nearest = perAxis((axis) => Math.min(scan.size[axis] - 1, Math.round(voxel[axis])));
    return { centre: applyAffine(scan.affine, nearest), radiusMm: 0 };
  });
  return drawSpheres([...spheres, ...cores], scan);
}

async function readDetections(path: string, scan: Grid, threshold?: number): Promise<ScoredPoint[]> {
  // Points carry no grid, but the map beside them tells whether they were found in this scan.
  const map = await ifPresent(join(dirname(path), 'probability.nii.gz'));
  if (map) await aboutFile(map, async () => assertSameGrid(await readVolumeInfo(map), scan));
  return aboutFile(path, async () => {
    const text = await readText(path);
    if (path.endsWith('.csv'))
      return parseDetectionsCsv(text).filter(({ score }) => score >= (threshold ?? score));
    if (threshold === undefined) return parseAdamResult(text, scan).map((centre) => ({ centre }));
    throw new TomokitError('bad-input', 'these detections have no scores, so no threshold applies to them');
  });
}

async function scoreCase(
  entry: Case,
  prediction: string | undefined,
  rule: HitRule,
  threshold?: number,
): Promise<{ score: AneurysmScore; findings: Finding[] }> {
  const scan = await readVolumeInfo(entry.image);
  const { aneurysms, ignored, mask, ignoredMask, findings } = await loadLesions(entry);
  const treated = ignored.length > 0 ? (ignoredMask ?? drawEverySphere(ignored, scan)) : undefined;
  const reference: LesionReference =
    rule === 'component'
      ? { rule, treated, mask: mask ?? drawEverySphere(aneurysms, scan) }
      : { rule, treated, aneurysms };
  const match = matchDetections(
    prediction ? await readDetections(prediction, scan, threshold) : [],
    reference,
  );
  const spheres = reference.rule === 'component' ? spheresFromMask(reference.mask) : aneurysms;
  if (spheres.length < aneurysms.length) {
    const message = `its ${aneurysms.length} aneurysms count as ${spheres.length}, as those that touch are one component`;
    findings.push({ severity: 'warning', code: 'merged', message });
  }
  return { score: { ...match, spheres, missing: !prediction }, findings };
}

const findDetections = async (stem: string): Promise<string | undefined> =>
  (await ifPresent(join(stem, 'detections.csv'))) ?? ifPresent(join(stem, 'result.txt'));

/** Scores `folder/CASE/detections.csv`, or else ADAM's `result.txt`, against each case's annotation. */
export async function evaluateAneurysms(
  dataset: Dataset,
  folder: string,
  { rule = 'official', threshold, ...options }: AneurysmEvaluationOptions = {},
): Promise<AneurysmEvaluation> {
  const plan = await planScoring(
    dataset,
    folder,
    { column: 'annotation', file: 'detections.csv', find: findDetections },
    options,
  );
  const cases = await scoreCases(
    plan,
    (entry, prediction) => scoreCase(entry, prediction, rule, threshold),
    options,
  );
  return { task: 'aneurysm', rule, threshold, split: plan.split, cases, ...summariseAneurysms(cases) };
}

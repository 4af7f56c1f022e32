import { dirname, join } from 'node:path';
import { drawSpheres, parseDetectionsCsv } from '@tomokit/annotations';
import { type Case, type Dataset, loadAneurysms } from '@tomokit/datasets/node';
import {
  type CohortCase,
  type HitRule,
  type LesionReference,
  type ScoredPoint,
  frocCurve,
  matchDetections,
  summariseMatches,
} from '@tomokit/metrics-adam';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type Sphere,
  type TaskOptions,
  aboutFile,
  applyAffine,
  assertSameGrid,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { isVolumePath, readLabelMap, readText, readVolumeInfo } from '@tomokit/volume-io/node';
import type { AneurysmEvaluation } from '../evaluation.js';
import { ifPresent, scoreCases } from './score-cases.js';

export interface AneurysmEvaluationOptions extends TaskOptions {
  /** Default `official`. */
  readonly rule?: HitRule;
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

async function readDetections(path: string, scan: Grid): Promise<ScoredPoint[]> {
  // Points carry no grid, but the map beside them tells whether they were found in this scan.
  const map = await ifPresent(join(dirname(path), 'probability.nii.gz'));
  if (map) await aboutFile(map, async () => assertSameGrid(await readVolumeInfo(map), scan));
  return aboutFile(path, async () => parseDetectionsCsv(await readText(path)));
}

async function scoreCase(
  entry: Case,
  prediction: string | undefined,
  rule: HitRule,
): Promise<{ score: CohortCase; findings: Finding[] }> {
  const { image, annotation = '' } = entry;
  const scan = await readVolumeInfo(image);
  const aneurysms = await loadAneurysms(entry);
  const reference: LesionReference =
    rule === 'component'
      ? {
          rule,
          mask: isVolumePath(annotation) ? await readLabelMap(annotation) : drawEverySphere(aneurysms, scan),
        }
      : { rule, aneurysms };
  const match = matchDetections(prediction ? await readDetections(prediction, scan) : [], reference);
  const message = `its ${aneurysms.length} aneurysms count as ${match.lesions.length}, as spheres that touch are one component`;
  return {
    score: { ...match, missing: !prediction },
    findings:
      match.lesions.length < aneurysms.length ? [{ severity: 'warning', code: 'merged', message }] : [],
  };
}

/** Scores `folder/CASE/detections.csv` against each case's annotation. */
export async function evaluateAneurysms(
  dataset: Dataset,
  folder: string,
  { rule = 'official', ...task }: AneurysmEvaluationOptions = {},
): Promise<AneurysmEvaluation> {
  const cases = await scoreCases(
    dataset,
    folder,
    {
      column: 'annotation',
      file: 'detections.csv',
      score: (entry, prediction) => scoreCase(entry, prediction, rule),
    },
    task,
  );
  const matches = cases.flatMap(({ score }) => score ?? []);
  return { task: 'aneurysm', rule, cases, summary: summariseMatches(matches), froc: frocCurve(matches) };
}

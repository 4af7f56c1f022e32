import { dirname, join } from 'node:path';
import { drawSpheres, parseAdamResult, parseDetectionsCsv, spheresFromMask } from '@tomokit/annotations';
import { type Case, type Dataset, loadLesions } from '@tomokit/datasets/node';
import { ifPresent } from '@tomokit/datasets/node/internal';
import { type HitRule, type LesionReference, type ScoredPoint, matchDetections } from '@tomokit/metrics-adam';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type Sphere,
  TomokitError,
  applyAffine,
  assertSameGrid,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type Path, caseName, isVolumePath, readVolumeInfo } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import type { AneurysmEvaluation, AneurysmScore } from '../evaluation.js';
import { summariseAneurysms } from '../summarise-aneurysms.js';
import { readAdamMask, readLabelledMask } from './mask-detections.js';
import { type CohortOptions, planScoring, scoreCases, volumesIn } from './score-cases.js';

/** How detections are scored. */
export interface AneurysmEvaluationOptions extends CohortOptions {
  /** The rule by which a detection counts as a hit. Default `official`. */
  readonly rule?: HitRule;
  /** Detections with a lower score are dropped. Default: all are kept. */
  readonly threshold?: number;
}

/** Draws spheres with at least their nearest voxel, so that one between voxel centres does not vanish. */
function drawEverySphere(spheres: readonly Sphere[], scan: Grid): LabelMap {
  const toVoxel = invertAffine(scan.affine);
  const cores = spheres.map(({ centre }) => {
    const voxel = applyAffine(toVoxel, centre);
    const nearest = perAxis((axis) => Math.min(scan.size[axis] - 1, Math.round(voxel[axis])));
    return { centre: applyAffine(scan.affine, nearest), radiusMm: 0 };
  });
  return drawSpheres([...spheres, ...cores], scan);
}

const isAdamMask = (path = ''): boolean => isVolumePath(path) && caseName(path) === 'result';

async function readDetections(
  path: string,
  entry: Case,
  scan: Grid,
  treated: LabelMap | undefined,
  { threshold, predictionNames }: AneurysmEvaluationOptions,
): Promise<ScoredPoint[]> {
  // Points carry no grid, but the map beside them tells whether they were found in this scan.
  const map = await ifPresent(join(dirname(path), 'probability.nii.gz'));
  if (map)
    await aboutFile(map, async () =>
      assertSameGrid(await readVolumeInfo(map, { prefer: entry.prefer, volume: entry.volume }), scan),
    );
  return aboutFile(path, async () => {
    if (path.endsWith('.csv'))
      return parseDetectionsCsv(await readText(path)).filter(({ score }) => score >= (threshold ?? score));
    if (threshold !== undefined)
      throw new TomokitError('bad-input', 'these detections have no scores, so no threshold applies to them');
    const centres = isAdamMask(path)
      ? await readAdamMask(path, scan, entry, treated)
      : isVolumePath(path) || /\.dcm$/i.test(path)
        ? await readLabelledMask(path, scan, entry, predictionNames)
        : parseAdamResult(await readText(path), scan);
    return centres.map((centre) => ({ centre }));
  });
}

async function scoreCase(
  entry: Case,
  prediction: string | undefined,
  rule: HitRule,
  options: AneurysmEvaluationOptions,
): Promise<{ score: AneurysmScore; findings: Finding[] }> {
  const scan = await readVolumeInfo(entry.image, { prefer: entry.prefer, volume: entry.volume });
  const { aneurysms, ignored, mask, ignoredMask, findings } = await loadLesions(entry);
  const treated = ignored.length > 0 ? (ignoredMask ?? drawEverySphere(ignored, scan)) : undefined;
  const reference: LesionReference =
    rule === 'component'
      ? { rule, treated, mask: mask ?? drawEverySphere(aneurysms, scan) }
      : { rule, treated, aneurysms };
  const detections = prediction ? await readDetections(prediction, entry, scan, treated, options) : [];
  // ADAM removes treated aneurysms from a predicted mask, and then ignores none of the remaining detections.
  const isCut = isAdamMask(prediction);
  const match = matchDetections(isCut ? { ...reference, treated: undefined } : reference, detections);
  const spheres = reference.rule === 'component' ? spheresFromMask(reference.mask) : aneurysms;
  if (spheres.length < aneurysms.length) {
    const message = `its ${aneurysms.length} aneurysms count as ${spheres.length}, as those that touch are one component`;
    findings.push({ severity: 'warning', code: 'merged', message });
  }
  const centres = detections.map(({ centre }) => centre);
  return { score: { ...match, spheres, centres, missing: !prediction }, findings };
}

/** The challenge's containers write into `output`. */
async function findDetections(folder: string): Promise<string | undefined> {
  for (const place of [folder, join(folder, 'output')]) {
    const found =
      (await ifPresent(join(place, 'detections.csv'))) ??
      (await ifPresent(join(place, 'result.txt'))) ??
      (await volumesIn(place)).find(isAdamMask);
    if (found) return found;
  }
  return undefined;
}

/**
 * Scores `folder/CASE/detections.csv`, or else ADAM's `result.txt` or `result.nii.gz` there, or else the mask
 * `folder/CASE.nii.gz`, against each case's annotation.
 */
export async function evaluateAneurysms(
  dataset: Dataset,
  folder: Path,
  options: AneurysmEvaluationOptions = {},
): Promise<AneurysmEvaluation> {
  const { rule = 'official', threshold } = options;
  if (threshold !== undefined && !Number.isFinite(threshold))
    throw new TomokitError('bad-argument', `a threshold is a finite number, not ${threshold}`);
  const plan = await planScoring(
    dataset,
    folder,
    { column: 'annotation', file: 'detections.csv', find: findDetections },
    options,
  );
  const cases = await scoreCases(plan, (entry, path) => scoreCase(entry, path, rule, options), options);
  const { split, models } = plan;
  return { task: 'aneurysm', rule, threshold, split, models, cases, ...summariseAneurysms(cases) };
}

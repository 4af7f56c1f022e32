import {
  type LabelMap,
  type Sphere,
  type WorldPoint,
  TomokitError,
  applyAffine,
  connectedComponents,
  distanceBetween,
  invertAffine,
} from '@tomokit/volume';
import { checkLabelMap, checkList, wrongArgument } from '@tomokit/volume/internal';

/** The names of the hit rules. */
export const hitRules = ['official', 'component'] as const;
/** A detection hits within a lesion's radius (`official`), or inside its mask (`component`). */
export type HitRule = (typeof hitRules)[number];

/** A detection, as far as matching needs it. */
export interface ScoredPoint {
  readonly centre: WorldPoint;
  /** The confidence: higher is more certain. Default 1. */
  readonly score?: number;
}

/** The lesions of one scan, and the rule by which a detection hits one. */
export type LesionReference = {
  /** A detection that hits nothing is ignored if its nearest voxel is non-zero here. */
  readonly treated?: LabelMap;
} & (
  | {
      /** The ADAM challenge's rule: the detection is no farther from the centre than the radius. */
      readonly rule: 'official';
      readonly aneurysms: readonly Sphere[];
    }
  | {
      /** The rule of Assis et al.: the detection's nearest voxel is in a 26-connected component of the mask. */
      readonly rule: 'component';
      readonly mask: LabelMap;
    }
);

/** What became of a detection. One in a treated aneurysm is `ignored`. */
export type Outcome = 'hit' | 'false-positive' | 'ignored';

/** What became of one scan's lesions and detections, each in the order given. */
export interface CaseMatch {
  /** `score` is that of the lesion's best hit, and absent if it was missed. */
  readonly lesions: readonly { readonly score?: number }[];
  readonly detections: readonly { readonly score: number; readonly outcome: Outcome }[];
  readonly found: number;
  readonly falsePositives: number;
  /** NaN for a scan without lesions. */
  readonly sensitivity: number;
}

export const isPoint = (point: WorldPoint): boolean => point?.length === 3 && point.every(Number.isFinite);

/** Every metric takes the reference first, so anything else there is most likely the prediction. */
export function checkReference(
  reference: object,
  fields: readonly string[],
  wanted = fields.join(' and '),
): void {
  if (fields.every((field) => field in Object(reference))) return;
  const order = 'the reference comes first';
  throw wrongArgument(reference, 'the reference', `an object with ${wanted}`, {
    array: order,
    volume: order,
  });
}

/** Looks up the voxel nearest to a point; 0 outside the image. */
function valueReader({ data, size, affine }: LabelMap): (point: WorldPoint) => number {
  const toVoxel = invertAffine(affine);
  return (point) => {
    // A centroid often lies exactly between two voxels: rounding in the affines must not decide which it gets.
    const voxel = applyAffine(toVoxel, point).map((index) => Math.round(index + 1e-9));
    if (voxel.some((index, axis) => index < 0 || index >= size[axis])) return 0;
    return data[(voxel[2] * size[1] + voxel[1]) * size[0] + voxel[0]];
  };
}

function lesionFinder(reference: LesionReference): { count: number; hitBy: (point: WorldPoint) => number[] } {
  if (reference.rule === 'official') {
    const { aneurysms } = reference;
    checkList(aneurysms, 'the aneurysms');
    if (!aneurysms.every(({ centre, radiusMm }) => isPoint(centre) && radiusMm >= 0)) {
      throw new TomokitError(
        'bad-argument',
        'every aneurysm needs a finite centre and a radius of 0 mm or more',
      );
    }
    return {
      count: aneurysms.length,
      hitBy: (point) =>
        aneurysms.flatMap(({ centre, radiusMm }, i) =>
          distanceBetween(point, centre) <= radiusMm ? [i] : [],
        ),
    };
  }
  const { ids, components } = connectedComponents(reference.mask);
  const idAt = valueReader(ids);
  return { count: components.length, hitBy: (point) => [idAt(point) - 1].filter((index) => index >= 0) };
}

/**
 * Matches one scan's detections to its lesions. A lesion counts once, further hits on it are not false positives,
 * and one detection may hit several lesions.
 */
export function matchDetections(reference: LesionReference, detections: readonly ScoredPoint[]): CaseMatch {
  checkReference(reference, ['rule'], `a rule, ${hitRules.join(' or ')}`);
  if (!hitRules.includes(reference.rule)) {
    throw new TomokitError('bad-argument', `name the hit rule: ${hitRules.join(' or ')}`);
  }
  checkList(detections, 'the detections');
  if (reference.treated) checkLabelMap(reference.treated, 'the treated mask');
  const { count, hitBy } = lesionFinder(reference);
  const treatedAt = reference.treated && valueReader(reference.treated);
  const lesions = Array.from({ length: count }, (): { score?: number } => ({}));
  const outcomes = detections.map(({ centre, score = 1 }, index): CaseMatch['detections'][number] => {
    if (!isPoint(centre) || !Number.isFinite(score)) {
      throw new TomokitError(
        'bad-input',
        `detection ${index + 1} has a centre or score that is not a number`,
      );
    }
    const hits = hitBy(centre);
    for (const hit of hits) lesions[hit].score = Math.max(lesions[hit].score ?? score, score);
    return { score, outcome: hits.length > 0 ? 'hit' : treatedAt?.(centre) ? 'ignored' : 'false-positive' };
  });
  const found = lesions.filter(({ score }) => score !== undefined).length;
  const falsePositives = outcomes.filter(({ outcome }) => outcome === 'false-positive').length;
  return { lesions, detections: outcomes, found, falsePositives, sensitivity: found / count };
}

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

export const hitRules = ['official', 'component'] as const;
export type HitRule = (typeof hitRules)[number];

export interface ScoredPoint {
  readonly centre: WorldPoint;
  /** Higher is surer. Default 1. */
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
    if (!aneurysms.every(({ centre, radiusMm }) => centre.every(Number.isFinite) && radiusMm >= 0)) {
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
  if (!hitRules.includes(reference.rule)) {
    throw new TomokitError('bad-argument', `name the hit rule: ${hitRules.join(' or ')}`);
  }
  const { count, hitBy } = lesionFinder(reference);
  const treatedAt = reference.treated && valueReader(reference.treated);
  const lesions = Array.from({ length: count }, (): { score?: number } => ({}));
  const outcomes = detections.map(({ centre, score = 1 }, index): CaseMatch['detections'][number] => {
    if (![...centre, score].every(Number.isFinite)) {
      throw new TomokitError(
        'bad-input',
        `detection ${index + 1} has a position or score that is not a number`,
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

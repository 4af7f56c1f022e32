import type { AneurysmEvaluation, AneurysmScore } from '@tomokit/experiments';
import { checkEvaluation } from '@tomokit/experiments/internal';
import { type Volume, type WorldPoint, distanceBetween, perAxis, percentiles } from '@tomokit/volume';
import { checkVolume, formatScore } from '@tomokit/volume/internal';
import { fixed } from '../result-table.js';
import { type Plane, type Ring, type Strip, encodeStrip, greyOf, samplePlane } from './strip.js';
import { views } from './views.js';

/** A missed aneurysm, or a false positive. */
export interface Mistake {
  /** From 1, in the order of `listMistakes`. */
  readonly number: number;
  readonly case: string;
  readonly kind: 'miss' | 'false positive';
  readonly centre: WorldPoint;
  /** The aneurysm's diameter; only for a miss. */
  readonly diameterMm?: number;
  /** The detection's score; only for a false positive. */
  readonly score?: number;
  /** The scoring of the whole case, with all of its aneurysms and detections. */
  readonly match: AneurysmScore;
}

const pixels = 96;
const leastSideMm = 36;
const slabShare = 0.5;
const slabPlanes = 37;
const markerRadiusMm = 3;

/** Lists an evaluation's misses, largest first, and then its false positives, highest score first. */
export function listMistakes(evaluation: AneurysmEvaluation): Mistake[] {
  checkEvaluation(evaluation, 'aneurysm');
  const all = evaluation.cases.flatMap(({ name, score: match }): Omit<Mistake, 'number'>[] => {
    if (!match) return [];
    const misses = match.spheres.filter((_, i) => match.lesions[i].score === undefined);
    const placed = (match.centres ?? []).map((centre, i) => ({ centre, ...match.detections[i] }));
    return [
      ...misses.map(({ centre, radiusMm }) => ({ kind: 'miss' as const, centre, diameterMm: 2 * radiusMm })),
      ...placed.flatMap(({ centre, score, outcome }) =>
        outcome === 'false-positive' ? { kind: 'false positive' as const, centre, score } : [],
      ),
    ].map((mistake) => ({ case: name, match, ...mistake }));
  });
  all.sort((a, b) => (b.diameterMm ?? -1) - (a.diameterMm ?? -1) || (b.score ?? 0) - (a.score ?? 0));
  return all.map((mistake, i) => ({ number: i + 1, ...mistake }));
}

function projectSlab(scan: Volume, plane: Plane): Float32Array {
  const maxima = new Float32Array(pixels * pixels).fill(-Infinity);
  for (let n = 0; n < slabPlanes; n++) {
    const shiftMm = plane.sideMm * slabShare * (n / (slabPlanes - 1) - 0.5);
    const centre = perAxis((axis) => plane.centre[axis] + (axis === plane.view.through ? shiftMm : 0));
    const values = samplePlane(scan, { ...plane, centre }, 'linear');
    for (let i = 0; i < values.length; i++) if (values[i] > maxima[i]) maxima[i] = values[i];
  }
  return maxima;
}

/** Rings for the aneurysms within `depthMm` of a plane, and for the mistake if it is a false positive. */
function ringsOn(
  { view, centre, sideMm }: Plane,
  panel: number,
  depthMm: number,
  { match, kind }: Mistake,
): Ring[] {
  const aneurysms = match.spheres.flatMap((sphere): Ring[] => {
    const [rightMm, downMm, offMm] = [view.across, view.down, view.through].map(
      (axis) => centre[axis] - sphere.centre[axis],
    );
    const squared = sphere.radiusMm ** 2 - Math.max(0, Math.abs(offMm) - depthMm) ** 2;
    const isSeen = squared >= 0 && distanceBetween(centre, sphere.centre) < sideMm + sphere.radiusMm;
    return isSeen ? [{ panel, rightMm, downMm, radiusMm: Math.sqrt(squared), kind: 'aneurysm' }] : [];
  });
  const own: Ring = { panel, rightMm: 0, downMm: 0, radiusMm: markerRadiusMm, kind: 'detection' };
  return kind === 'miss' ? aneurysms : [...aneurysms, own];
}

/** Renders three slices through a mistake and an axial slab MIP, along the RAS axes whatever the scan's. */
export function renderMistake(scan: Volume, mistake: Mistake): Strip {
  checkVolume(scan, 'the scan');
  const { number, kind, centre, diameterMm = 0, score, match } = mistake;
  const sideMm = Math.max(leastSideMm, 2 * diameterMm);
  const planes = views.map((view) => ({ view, centre, sideMm, pixels }));
  const panels = [...planes.map((plane) => samplePlane(scan, plane, 'linear')), projectSlab(scan, planes[0])];
  const seen = Float32Array.from(panels.flatMap((panel) => [...panel.filter(Number.isFinite)]));
  const window = seen.length > 0 ? percentiles(seen, [0.5, 99.9]) : [0, 1];
  const facts = [
    kind === 'miss'
      ? `missed, ${fixed(diameterMm, 1)} mm`
      : `false positive, score ${formatScore(score ?? 1, 3)}`,
    match.missing && 'no prediction',
    `at (${centre.map((mm) => fixed(Number(mm.toFixed(1)), 1).replace('-', '−')).join(', ')}) mm`,
  ];
  return {
    caption: `${number}. ${mistake.case}: ${facts.filter(Boolean).join(', ')}`,
    png: encodeStrip(panels.map((panel) => panel.map((value) => greyOf(value, window)))),
    sideMm,
    panels: [...views, { ...views[0], title: 'MIP' }],
    rings: [
      ...planes.flatMap((plane, i) => ringsOn(plane, i, 0, mistake)),
      ...ringsOn(planes[0], planes.length, (sideMm * slabShare) / 2, mistake),
    ],
  };
}

import { checkIsScan } from '@tomokit/training/internal';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type Sphere,
  type TaskOptions,
  type Vec3,
  type Volume,
  type WorldPoint,
  applyAffine,
  invertAffine,
  perAxis,
  reorientLike,
  spacingMm,
  toClosestRas,
} from '@tomokit/volume';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import { bloodLevel } from './choose-tiles.js';
import { type Brain, isolateBrain } from './preprocess.js';
import type { AneurysmRecipe } from './recipe.js';
import { angiograms, compareKinds, traitsOf } from './scan-kind.js';

/**
 * Where an annotated aneurysm lies: `kept` or `cut` by the skull strip, outside the head or the scan, or
 * `dark`, which is inside the brain mask but on nothing as bright as blood.
 */
export type AneurysmPlace = 'kept' | 'dark' | 'cut' | 'outside-head' | 'outside-scan';

/** The options of `checkAneurysms`. */
export interface AneurysmCheckOptions extends TaskOptions {
  /** The skull strip to test, as in a recipe's `processing`. Default `default`. */
  readonly skullStrip?: AneurysmRecipe['processing']['skullStrip'];
}

/** What `checkAneurysms` found. */
export interface AneurysmCheck {
  /** One for each aneurysm. */
  readonly places: AneurysmPlace[];
  /** On the scan's grid: what the skull strip keeps. */
  readonly mask: LabelMap<Uint8Array>;
  readonly keptMl: number;
  /** Findings about the scan, and a warning for each aneurysm that is not `kept`. */
  readonly findings: Finding[];
}

const problems = {
  dark: ['aneurysm-not-on-vessel', 'is on nothing as bright as blood: check its points'],
  cut: ['aneurysm-outside-mask', 'is cut by the skull strip, so detection may miss it'],
  'outside-head': ['aneurysm-outside-head', 'is outside the head: check that its points are in RAS, not LPS'],
  'outside-scan': ['aneurysm-outside-scan', 'is outside the scan: check that its points are in RAS, not LPS'],
};

/** A sac fills this much of its sphere's radius, whatever its shape. */
const coreShare = 0.7;
/** Less tissue than this along a line is noise. */
const speckMm = 3;

export const nameSphere = ({ centre }: Sphere): string =>
  `the aneurysm at ${centre.map((mm) => mm.toFixed(1)).join(', ')} mm`;

function voxelAt(point: WorldPoint, { affine, size }: Grid): Vec3 | undefined {
  const index = applyAffine(invertAffine(affine), point);
  const voxel = perAxis((axis) => Math.round(index[axis]));
  return voxel.every((i, axis) => i >= 0 && i < size[axis]) ? voxel : undefined;
}

const valueAt = ({ data, size }: Volume | LabelMap, [x, y, z]: readonly number[]): number =>
  data[x + size[0] * (y + size[1] * z)];

/** Bone and sinuses are as dark as air, but have tissue on every side within their slice. */
function isInAir(scan: Volume, voxel: Vec3, airLevel: number): boolean {
  const spacing = spacingMm(scan.affine);
  return [0, 1].some((axis) =>
    [-1, 1].some((step) => {
      let [tissue, length] = [0, 0];
      for (let i = voxel[axis]; i >= 0 && i < scan.size[axis]; i += step, length++)
        if (valueAt(scan, voxel.with(axis, i)) > airLevel) tissue++;
      return tissue < Math.min(speckMm / spacing[axis], length / 2);
    }),
  );
}

/** Where a sphere lies in a scan whose axes are closest to RAS. */
export function placeOf(
  { centre, radiusMm }: Sphere,
  upright: Volume,
  { mask, levels }: Brain,
): AneurysmPlace {
  const middle = voxelAt(centre, upright);
  if (!middle) return 'outside-scan';
  const round = [0, 1, 2].flatMap((along) =>
    [-coreShare, coreShare].map((side) =>
      perAxis((axis) => centre[axis] + (axis === along ? side * radiusMm : 0)),
    ),
  );
  const core = [
    middle,
    ...round.map((point) => voxelAt(point, upright)).filter((voxel) => voxel !== undefined),
  ];
  const isDark = core.every((voxel) => valueAt(upright, voxel) < bloodLevel(levels));
  const airLevel = levels.lowest + 0.3 * (levels.tissue - levels.lowest);
  if (isDark && isInAir(upright, middle, airLevel)) return 'outside-head';
  if (core.some((voxel) => valueAt(mask, voxel) === 0)) return 'cut';
  return isDark ? 'dark' : 'kept';
}

export function placeFindings(aneurysms: readonly Sphere[], places: readonly AneurysmPlace[]): Finding[] {
  return places.flatMap((place, i): Finding[] => {
    if (place === 'kept') return [];
    const [code, problem] = problems[place];
    return [{ severity: 'warning', code, message: `${nameSphere(aneurysms[i])} ${problem}` }];
  });
}

/** Refuses what is not a scan with a list of spheres. */
export function checkAnnotated(annotated: Parameters<typeof checkAneurysms>[0]): void {
  if (!annotated?.scan) throw wrongArgument(annotated, 'the annotated scan', '{ scan, aneurysms }');
  checkIsScan(annotated.scan);
  checkList(annotated.aneurysms, 'aneurysms');
  const at = annotated.aneurysms.findIndex(
    (sphere) => sphere?.centre?.length !== 3 || !('radiusMm' in sphere),
  );
  if (at < 0) return;
  throw wrongArgument(
    annotated.aneurysms[at],
    `aneurysm ${at + 1}`,
    '{ centre, radiusMm }, as sphereFromPoints gives',
  );
}

/** Tells whether a scan is fit for the pipeline, and which annotated aneurysms detection could not find in it. */
export async function checkAneurysms(
  annotated: { readonly scan: Volume; readonly aneurysms: readonly Sphere[] },
  { skullStrip = 'default', ...listeners }: AneurysmCheckOptions = {},
): Promise<AneurysmCheck> {
  checkAnnotated(annotated);
  const { scan, aneurysms } = annotated;
  const upright = toClosestRas(scan);
  const brain = await isolateBrain(upright, skullStrip, listeners);
  const places = aneurysms.map((sphere) => placeOf(sphere, upright, brain));
  return {
    places,
    mask: reorientLike(brain.mask, scan),
    keptMl: brain.keptMl,
    findings: [
      ...brain.findings,
      ...compareKinds(traitsOf(upright, brain), angiograms),
      ...placeFindings(aneurysms, places),
    ],
  };
}

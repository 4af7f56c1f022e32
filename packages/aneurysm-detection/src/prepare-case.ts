import { type CaseCentres, selectCentres } from '@tomokit/patch-sampler';
import type { SphereToCarry } from '@tomokit/spline-deform';
import {
  type Finding,
  type Grid,
  type Random,
  TomokitError,
  type Volume,
  applyAffine,
  cropVolume,
  invertAffine,
  perAxis,
  spacingMm,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { checkScan, isolateBrain, normaliseOnto } from './preprocess.js';
import type { AneurysmRecipe } from './recipe.js';
import { coveringGrid } from './resample.js';

/** A scan with every aneurysm in it; none for a healthy one. */
export interface AnnotatedScan {
  readonly scan: Volume;
  readonly aneurysms: readonly SphereToCarry[];
}

/** A case as training holds it. Its scan is whole numbers, of which the largest stands for 1. */
export interface PreparedCase extends AnnotatedScan, CaseCentres {
  readonly findings: Finding[];
}

/** The position in memory of the voxel at a sphere's centre. */
function voxelAt({ centre, radiusMm }: SphereToCarry, { affine, size }: Grid): number {
  const index = applyAffine(invertAffine(affine), centre).map(Math.round);
  const place = `the aneurysm at ${centre.map((mm) => mm.toFixed(1)).join(', ')} mm`;
  if (!index.every((i, axis) => i >= 0 && i < size[axis])) {
    throw new TomokitError(
      'bad-input',
      `${place} is outside the scan: check that its points are in RAS, not LPS`,
    );
  }
  if (!(radiusMm > 0 && radiusMm < Infinity)) {
    throw new TomokitError(
      'bad-input',
      `${place} has a radius of ${radiusMm}: its neck and dome must differ`,
    );
  }
  return index[0] + size[0] * (index[1] + size[1] * index[2]);
}

/** Rounds values from 0 to 1 to whole numbers, and drops the box's empty border. */
function compact(scan: Volume<Float32Array>, bits: 8 | 16): Volume {
  const { data, size } = scan;
  const stored = new (bits === 8 ? Uint8Array : Uint16Array)(data.length);
  const largest = 2 ** bits - 1;
  const [low, high] = [[...size], [0, 0, 0]];
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++) {
      let first = -1;
      let last = -1;
      for (let x = 0; x < size[0]; x++, i++) {
        stored[i] = data[i] * largest + 0.5;
        if (stored[i] === 0) continue;
        if (first < 0) first = x;
        last = x;
      }
      if (first < 0) continue;
      [first, y, z].forEach((index, axis) => (low[axis] = Math.min(low[axis], index)));
      [last, y, z].forEach((index, axis) => (high[axis] = Math.max(high[axis], index)));
    }
  return cropVolume(volumeOn(scan, stored), {
    start: perAxis((axis) => low[axis]),
    size: perAxis((axis) => high[axis] - low[axis] + 1),
  });
}

const cutFinding: Finding = {
  severity: 'warning',
  code: 'aneurysm-outside-mask',
  message: 'the skull strip cuts away an aneurysm, so training uses this scan whole; detection would miss it',
};

/** Checks, strips and scales a case, and chooses its patch centres. */
export async function prepareCase(
  { scan, aneurysms }: AnnotatedScan,
  { processing, sampling }: AneurysmRecipe,
  { random, signal }: { random: Random; signal?: AbortSignal },
): Promise<PreparedCase> {
  checkScan(scan);
  const upright = toClosestRas(scan);
  const voxels = aneurysms.map((sphere) => voxelAt(sphere, upright));
  const { stripped, mask, findings } = await isolateBrain(upright, processing.skullStrip, { signal });
  // A label on a blank patch would teach the network to see aneurysms in nothing.
  const losesAneurysm = voxels.some((voxel) => mask.data[voxel] === 0);

  const spacing = spacingMm(upright.affine);
  const grid = coveringGrid(
    upright,
    perAxis((axis) => Math.max(spacing[axis], sampling.storedVoxelMm)),
  );
  const scaled = await normaliseOnto(losesAneurysm ? upright : stripped, grid, processing.scaling);
  const stored = compact(scaled, sampling.storedBits);
  const positive = aneurysms.map(({ centre }) => centre);
  const { vessel, parenchyma } = selectCentres(stored, random, { ...sampling.centres, avoid: positive });
  return {
    scan: stored,
    aneurysms,
    positive,
    negative: [...vessel, ...parenchyma],
    findings: [...findings, ...(losesAneurysm ? [cutFinding] : [])].filter(
      ({ severity }) => severity === 'warning',
    ),
  };
}

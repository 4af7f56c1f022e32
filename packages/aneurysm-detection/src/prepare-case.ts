import { type CaseCentres, selectCentres } from '@tomokit/patch-sampler';
import { type SphereToCarry, type VolumeReader, volumeReader } from '@tomokit/spline-deform';
import { type ArrayCache, memoryCache } from '@tomokit/training';
import {
  type Finding,
  type Random,
  type Sphere,
  type Volume,
  TomokitError,
  coveringGrid,
  cropVolume,
  perAxis,
  spacingMm,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { checkAnnotated, nameSphere, placeFindings, placeOf } from './check-aneurysms.js';
import { isolateBrain, normaliseOnto } from './preprocess.js';
import type { AneurysmRecipe } from './recipe.js';
import { type ScanTraits, angiograms, compareKinds, traitsOf } from './scan-kind.js';

/** A scan with every aneurysm in it; none for a healthy one. */
export interface AnnotatedScan {
  readonly scan: Volume;
  readonly aneurysms: readonly SphereToCarry[];
  /** Treated or uncertain lesions. Predictions on them count in neither the loss nor the validation. */
  readonly ignored?: readonly Sphere[];
}

/** A case that is ready for training. Its scan is quantised: the type's largest integer stands for 1. */
export interface PreparedCase extends Required<Omit<AnnotatedScan, 'scan'>>, CaseCentres {
  readonly scan: VolumeReader;
  readonly traits: ScanTraits;
  readonly findings: Finding[];
}

function checkRadius(sphere: Sphere): void {
  if (sphere.radiusMm > 0 && sphere.radiusMm < Infinity) return;
  throw new TomokitError(
    'bad-input',
    `${nameSphere(sphere)} has a radius of ${sphere.radiusMm}: its neck and dome must differ`,
  );
}

/** Rounds values from 0 to 1 to whole numbers, and drops the box's empty border. */
function compact(scan: Volume<Float32Array>, bits: 8 | 16): Volume<Uint8Array | Uint16Array> {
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

const wholeFinding: Finding = {
  severity: 'note',
  code: 'used-whole',
  message: 'training uses this scan whole, since the skull strip cuts an aneurysm',
};

/** Checks, strips and scales a case, and chooses its patch centres. */
export async function prepareCase(
  annotated: AnnotatedScan,
  { processing, sampling }: AneurysmRecipe,
  { random, signal, cache = memoryCache }: { random: Random; signal?: AbortSignal; cache?: ArrayCache },
): Promise<PreparedCase> {
  checkAnnotated(annotated);
  const { scan, aneurysms, ignored = [] } = annotated;
  aneurysms.forEach(checkRadius);
  const upright = toClosestRas(scan);
  const brain = await isolateBrain(upright, processing.skullStrip, { signal });
  const places = aneurysms.map((sphere) => placeOf(sphere, upright, brain));
  const problems = placeFindings(aneurysms, places);
  const astray = problems.find(
    ({ code }) => code === 'aneurysm-outside-scan' || code === 'aneurysm-outside-head',
  );
  if (astray) throw new TomokitError('bad-input', astray.message);
  // A label on a blank patch would teach the network to see aneurysms in nothing.
  const isCut = places.includes('cut');

  const spacing = spacingMm(upright.affine);
  const grid = coveringGrid(
    upright,
    perAxis((axis) => Math.max(spacing[axis], sampling.storedVoxelMm)),
  );
  const scaled = await normaliseOnto(
    isCut ? await isolateBrain(upright, 'none') : brain,
    grid,
    processing.scaling,
  );
  const stored = compact(scaled, sampling.storedBits);
  const positive = aneurysms.map(({ centre }) => centre);
  const avoid = [...positive, ...ignored.map(({ centre }) => centre)];
  const { vessel, parenchyma } = selectCentres(stored, random, { ...sampling.centres, avoid });
  const traits = traitsOf(upright, brain);
  return {
    scan: volumeReader<Volume>(stored, cache.put(stored.data)),
    aneurysms,
    ignored,
    positive,
    negative: [...vessel, ...parenchyma],
    traits,
    findings: [
      ...brain.findings.filter(({ severity }) => severity === 'warning'),
      ...compareKinds(traits, angiograms, processing.voxelMm),
      ...problems,
      ...(isCut ? [wholeFinding] : []),
    ],
  };
}

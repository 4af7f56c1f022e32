// Whether the anatomy agrees with the scan's header. The network knows a body only one way up.
import type { ImplicitUNet } from '@tomokit/networks';
import {
  type Affine,
  type Finding,
  type TaskOptions,
  type Vec3,
  applyAffine,
  cropVolume,
  invertAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { UsualConfidence } from './confidence.js';
import { type Decoder, withDecoder } from './encode.js';
import type { Body } from './input.js';
import { type Sightings, sight } from './sightings.js';

interface OrientedModel {
  readonly networks: readonly ImplicitUNet[];
  readonly names: readonly string[];
  readonly patchVoxels: Vec3;
  readonly confidence: UsualConfidence;
}

/** The share of their usual confidence that the liver and one more organ need to confirm an orientation. */
const believedShare = 0.7;
const leastLiverMl = 400;
/** The factor by which another orientation must beat the header's: less if the kidneys are misplaced. */
const [leadIfMisplaced, lead] = [1, 1.3];

export const mirror = scalingAffine([-1, 1, 1]);
const quarterTurn = (sign: number): Affine =>
  Float64Array.of(0, -sign, 0, 0, sign, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
const contradiction = (cause: string): Finding =>
  warning('wrong-orientation', `the anatomy contradicts the scan's header: ${cause}`);
const mirrored = warning(
  'mirrored',
  "the liver lies on the left: the scan's header swaps left and right, or this is situs inversus",
);
const turns = [
  {
    turn: scalingAffine([-1, -1, 1]),
    finding: contradiction('front and back are swapped, as when a prone scan is stored as supine'),
  },
  {
    turn: scalingAffine([-1, 1, -1]),
    finding: contradiction('the patient is upside down, as when a feet-first scan is stored as head-first'),
  },
  {
    turn: scalingAffine([1, -1, -1]),
    finding: contradiction('the patient is upside down, and front and back are swapped'),
  },
  ...[1, -1].map((sign) => ({
    turn: quarterTurn(sign),
    finding: contradiction('the patient lies on one side, and is stored as supine'),
  })),
];

export function turnBody({ image, centre }: Body, turn: Affine): Body {
  const grid = { size: image.size, affine: multiplyAffines(turn, image.affine) };
  return { image: toClosestRas(volumeOn(grid, image.data)), centre: applyAffine(turn, centre) };
}

/** Crops the body to one patch's width in x and y, round its long axis. */
function middleOf({ image, centre }: Body, patchVoxels: Vec3): Body {
  const middle = applyAffine(invertAffine(image.affine), centre);
  const size = perAxis((axis) => (axis < 2 ? patchVoxels : image.size)[axis]);
  const start = perAxis((axis) => (axis < 2 ? Math.round(middle[axis] - size[axis] / 2) : 0));
  return { image: cropVolume(image, { start, size, fill: 0 }), centre };
}

const evidenceOf = (sightings: Sightings): number =>
  Object.values(sightings).reduce((sum, { ml, confidence }) => sum + Math.cbrt(ml) * confidence, 0);

/** Whether the kidneys lie in the front half of the body or above the liver, where they should not. */
const isMisplaced = ({ liver, kidneys }: Sightings): boolean =>
  !!kidneys && (kidneys.placeMm[1] > 0 || (!!liver && kidneys.placeMm[2] > liver.placeMm[2]));

/** Whether liver and spleen together lie to the left. This holds even if the network confuses the two. */
const leansLeft = ({ liver, spleen }: Sightings): boolean =>
  [liver, spleen].reduce((sum, organ) => sum + (organ ? organ.ml * organ.placeMm[0] : 0), 0) < 0;

function isBelieved(seen: Sightings, witnesses: readonly (keyof Sightings)[]): boolean {
  const isSure = (name: keyof Sightings): boolean => (seen[name]?.confidence ?? 0) >= believedShare;
  return isSure('liver') && witnesses.some(isSure) && !isMisplaced(seen) && !leansLeft(seen);
}

/**
 * Gives a finding if the organs are clearly found only once the scan is rotated or mirrored. `seen` is from
 * the whole scan as stored, and `look` runs the network on the middle of the transformed body.
 */
export async function judgeOrientation(
  seen: Sightings,
  look: (turn?: Affine) => Promise<Sightings>,
): Promise<Finding | undefined> {
  // Only the kidneys confirm up and down. In a mirror image, the spleen can pass for a small liver.
  const hasLargeLiver = (seen.liver?.ml ?? 0) > Math.max(leastLiverMl, 2 * (seen.spleen?.ml ?? 0));
  if (hasLargeLiver && isBelieved(seen, ['kidneys'])) return undefined;
  let most = 0;
  let verdict: Finding | undefined;
  async function weigh(turn: Affine, finding: Finding): Promise<number> {
    const other = await look(turn);
    const evidence = evidenceOf(other);
    if (isBelieved(other, ['kidneys', 'spleen']) && evidence > most) [most, verdict] = [evidence, finding];
    return evidence;
  }
  if (evidenceOf(seen) > 0) await weigh(mirror, mirrored);
  // A mirror image still shows some organ, so a rotation is tried mirrored only if it shows one.
  for (const { turn, finding } of turns)
    if ((await weigh(turn, finding)) > 0) await weigh(multiplyAffines(mirror, turn), finding);
  if (!verdict) return undefined;
  return most > (isMisplaced(seen) ? leadIfMisplaced : lead) * evidenceOf(await look()) ? verdict : undefined;
}

/** Checks orientation if the model knows the liver and kidneys. `decode` is for the body as stored. */
export async function checkOrientation(
  model: OrientedModel,
  body: Body,
  decode: Decoder,
  { signal }: TaskOptions,
): Promise<Finding | undefined> {
  const { networks, patchVoxels, confidence } = model;
  if (!['liver', 'kidneys'].every((name) => Object.hasOwn(confidence, name))) return undefined;
  return judgeOrientation(await sight(model, body, decode), (turn) => {
    const middle = middleOf(turn ? turnBody(body, turn) : body, patchVoxels);
    return withDecoder(networks, middle, { patchVoxels, overlap: 0, signal }, (own) =>
      sight(model, middle, own),
    );
  });
}

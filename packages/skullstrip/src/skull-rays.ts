import { type Vec3, type Volume, perAxis, spacingMm } from '@tomokit/volume';
import { airLevel } from './survey.js';

// On an angiogram a skull is a dark layer between the scalp and the brain. Rays aimed into the head look for it.

const stepMm = 0.5;
/** Anything thinner that a ray meets in the air is noise, not skin. */
const speckMm = 1.5;
/** The dark layer starts this far below the skin. */
const scalpMm = { least: 2, most: 20 };
/** If a ray starts in tissue, bone must start this soon, or the field of view has cut more than scalp. */
const grazedScalpMm = { least: 0, most: 7 };
/** Bone is darker than this share of the tissue on both sides; fluid in a sulcus is not. */
const boneShare = 0.45;
/** Beyond the bone, this much of a ray must be unbroken tissue. */
const brainMm = 12;
/** The brain starts no deeper than this below the skin. */
const deepestBrainMm = 28;

export interface Ray {
  /** False if it starts in tissue, where the field of view cuts the head. */
  readonly fromAir: boolean;
  readonly crossesSkull: boolean;
}

/** The survey's values along a ray from the grid's face to `target`, arriving against `outward`. */
function profileTowards({ data, size, affine }: Volume<Float32Array>, target: Vec3, outward: Vec3): number[] {
  const spacing = spacingMm(affine);
  const step = perAxis((axis) => (outward[axis] * stepMm) / spacing[axis]);
  const profile = [];
  for (let n = 0; ; n++) {
    const x = Math.round(target[0] + n * step[0]);
    const y = Math.round(target[1] + n * step[1]);
    const z = Math.round(target[2] + n * step[2]);
    if (x < 0 || y < 0 || z < 0 || x >= size[0] || y >= size[1] || z >= size[2]) return profile.reverse();
    profile.push(data[(z * size[1] + y) * size[0] + x]);
  }
}

function crossesSkull(profile: number[], skin: number): boolean {
  const { least, most } = skin === 0 ? grazedScalpMm : scalpMm;
  const end = Math.min(skin + deepestBrainMm / stepMm, profile.length - brainMm / stepMm);
  let [scalp, bone] = [0, Infinity];
  for (let at = skin; at <= end; at++) {
    const depthMm = (at - skin) * stepMm;
    scalp = Math.max(scalp, profile[at]);
    if (depthMm >= least && depthMm <= most && profile[at] < boneShare * scalp)
      bone = Math.min(bone, profile[at]);
    if (bone === Infinity) continue;
    const brain = profile.slice(at, at + brainMm / stepMm);
    const dark = (boneShare * brain.reduce((sum, value) => sum + value)) / brain.length;
    if (bone < dark && Math.min(...brain) > Math.max(airLevel, dark)) return true;
  }
  return false;
}

/** Follows a ray from the grid's face to the voxel `target`. `outward` is a unit vector back along it. */
export function castRay(survey: Volume<Float32Array>, target: Vec3, outward: Vec3): Ray {
  const profile = profileTowards(survey, target, outward);
  const skin = profile.findIndex(
    (value, at) => value > airLevel && profile[at + speckMm / stepMm] > airLevel,
  );
  return { fromAir: skin !== 0, crossesSkull: skin >= 0 && crossesSkull(profile, skin) };
}

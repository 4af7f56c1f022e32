import { checkChoice, checkNumbers } from '@tomokit/ops3d/internal';
import { type Random, type Vec3, drawNormal, drawUniform, perAxis } from '@tomokit/volume';
import { checkOptions, checkRandom, wrongArgument } from '@tomokit/volume/internal';
import { latticeSide } from './lattice.js';

/**
 * A spatial transform of a patch's content, as plain JSON: an elastic deformation, then a rotation and zoom
 * about the patch's centre, then a shift. All are along the patch's axes.
 */
export interface Warp {
  readonly shiftMm: Vec3;
  /** An orthogonal 3×3 matrix, row by row. Its determinant is −1 if it also mirrors. */
  readonly rotation: readonly number[];
  /** Above 1, the content grows. */
  readonly zoom: number;
  /** A further zoom along each of the patch's axes. */
  readonly stretch?: Vec3;
  /** x, y and z for each node of a cubic lattice, listed with x fastest. The corner nodes are the patch's corners. */
  readonly displacementsMm?: readonly number[];
}

/** The warp that changes nothing. */
export const identityWarp: Warp = { shiftMm: [0, 0, 0], rotation: [1, 0, 0, 0, 1, 0, 0, 0, 1], zoom: 1 };

const holds = (values: readonly number[] | undefined, count: number): boolean =>
  values?.length === count && values.every(Number.isFinite);

export function checkWarp(warp: Warp): void {
  const { shiftMm, rotation, zoom = NaN, stretch = [1, 1, 1], displacementsMm: nodes } = warp ?? {};
  const hasLattice = !nodes || holds(nodes, 3 * latticeSide(nodes) ** 3);
  if (!(
    holds(shiftMm, 3) &&
    holds(rotation, 9) &&
    holds([zoom, ...stretch], 4) &&
    Math.min(zoom, ...stretch) > 0 &&
    hasLattice
  ))
    throw wrongArgument(warp, 'the warp', 'what drawWarp gives, with finite values');
}

export function largestDisplacementMm({ displacementsMm = [] }: Warp): number {
  return Math.max(0, ...displacementsMm.map(Math.abs));
}

/** The options of `drawWarp`. The defaults are those of Assis et al. for a patch on an aneurysm. */
export interface WarpOptions {
  /** Each axis shifts by up to this much, either way. Default 10. */
  readonly shiftMm?: number;
  /** `angles` (default): three uniform angles, about z, y, then x. `uniform`: every orientation is as likely. */
  readonly rotation?: 'angles' | 'uniform' | 'none';
  /** With `angles`, the largest turn either way about every axis, or about x, y and z. Default 180. */
  readonly rotationDegrees?: number | Vec3;
  /** Each component of each node but the middle one moves by up to this much. Default 4; 0 for no spline. */
  readonly displacementMm?: number;
  /** The lattice's nodes along each axis. Default 3. */
  readonly latticeNodes?: 3 | 5;
  /** The zoom is log-uniform between this and its inverse. Default 1. */
  readonly zoom?: number;
  /** Mirror half of the draws. Default false. */
  readonly mirror?: boolean;
}

function rotationByAngles(random: Random, degrees: readonly number[]): number[] {
  const angles = degrees.toReversed().map((most) => drawUniform(random, -Math.PI, Math.PI) * (most / 180));
  const [cz, cy, cx] = angles.map(Math.cos);
  const [sz, sy, sx] = angles.map(Math.sin);
  return [
    [cy * cz, -cy * sz, sy],
    [cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy],
    [sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy],
  ].flat();
}

/** Four normal draws point in a uniform direction, so as a quaternion they are a uniform rotation. */
function uniformRotation(random: Random): number[] {
  const [w, x, y, z] = Array.from({ length: 4 }, () => drawNormal(random));
  const s = 2 / (w * w + x * x + y * y + z * z);
  return [
    [1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)],
    [s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)],
    [s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)],
  ].flat();
}

const rotationLaws = {
  angles: rotationByAngles,
  uniform: uniformRotation,
  none: (): readonly number[] => identityWarp.rotation,
};

/** Draws a warp's parameters; `warpPatch` applies them. */
export function drawWarp(random: Random, options: WarpOptions = {}): Warp {
  checkRandom(random);
  checkOptions(options, '{ shiftMm: 5 }');
  const {
    shiftMm = 10,
    rotation = 'angles',
    rotationDegrees = 180,
    displacementMm = 4,
    latticeNodes = 3,
    zoom = 1,
    mirror,
  } = options;
  checkNumbers({ shiftMm, displacementMm });
  const degrees = perAxis((axis) =>
    typeof rotationDegrees === 'object' ? rotationDegrees?.[axis] : rotationDegrees,
  );
  for (const most of degrees) checkNumbers({ rotationDegrees: most }, { most: 180 });
  checkNumbers({ zoom }, { least: 1 });
  checkChoice('rotation', rotation, Object.keys(rotationLaws));
  checkChoice('latticeNodes', latticeNodes, [3, 5]);
  const middleNode = (latticeNodes ** 3 - 1) / 2;
  const mirrored = mirror && random() < 0.5;
  return {
    shiftMm: perAxis(() => drawUniform(random, -shiftMm, shiftMm)),
    rotation: rotationLaws[rotation](random, degrees).map((value, i) => (mirrored && i < 3 ? -value : value)),
    zoom: zoom ** drawUniform(random, -1, 1),
    ...(displacementMm > 0 && {
      displacementsMm: Array.from({ length: 3 * latticeNodes ** 3 }, (_, i) =>
        Math.floor(i / 3) === middleNode ? 0 : drawUniform(random, -displacementMm, displacementMm),
      ),
    }),
  };
}

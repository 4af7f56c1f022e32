// Adds to an artery mask what is taken for an aneurysm: stumps, funnel-shaped origins, forks and tight bends.
import { applyAffine, distanceBetween, drawIndex, drawUniform, perAxis, spacingMm } from '@tomokit/volume';
import {
  advance,
  drawAcross,
  drawWay,
  forEachNear,
  listVoxels,
  positionOf,
  toWall,
  unit,
  vessel,
} from './mask-voxels.js';

const stepMm = 0.15;

/** Draws a winding tube, in place. It may make one tight bend, and may end in a fork. */
function addTube(mask, random, { start, way, lengthMm, radiusAt, bend, forks = 0 }) {
  const [voxelMm] = spacingMm(mask.affine);
  let [position, aside] = [start, drawAcross(random, way)];
  for (let mm = 0; mm <= lengthMm; mm += stepMm) {
    forEachNear(mask, position, radiusAt(mm) / voxelMm, (voxel) => (mask.data[voxel] ||= vessel));
    const isBending = bend && mm > bend.atMm && mm < bend.atMm + bend.angle * bend.radiusMm;
    const turn = stepMm / (isBending ? bend.radiusMm : 6);
    [way, aside] = [unit(advance(way, aside, turn)), unit(advance(aside, way, -turn))];
    if (!isBending) aside = unit(advance(aside, drawAcross(random, way), 0.25));
    position = advance(position, way, stepMm / voxelMm);
  }
  const across = drawAcross(random, way);
  for (let n = 0; n < forks; n++) {
    const heading = unit(
      advance(advance(way, across, (n - 0.5) * drawUniform(random, 1, 6)), drawWay(random), 0.3),
    );
    const radiusMm = radiusAt(lengthMm) * drawUniform(random, 0.55, 0.95);
    addTube(mask, random, { start: position, way: heading, ...drawBranch(random, radiusMm, false) });
  }
}

function drawBranch(random, radiusMm, mayFork = true) {
  const between = (low, high) => drawUniform(random, low, high);
  const forks = mayFork && random() < 0.6 ? 2 + Number(random() < 0.25) : 0;
  const lengthMm = forks ? between(5, 14) : between(9, 24);
  const endMm = radiusMm * (forks || random() < 0.3 ? 0.9 : between(0.3, 0.7));
  const bend = {
    atMm: between(3, lengthMm - 2),
    angle: between(1.4, 3.2),
    radiusMm: radiusMm * between(1.15, 2.2),
  };
  const radiusAt = (mm) => radiusMm + ((endMm - radiusMm) * mm) / lengthMm;
  return { lengthMm, radiusAt, bend: random() < 0.6 ? bend : undefined, forks };
}

/** Narrows from `baseMm` at the wall to `tipMm`, quickly at first if `flare` is over 1. */
const tapering = (baseMm, tipMm, overMm, flare) => (mm) =>
  tipMm + (baseMm - tipMm) * Math.max(0, 1 - mm / overMm) ** flare;

/** Each draws a tube for a parent of the given radius. */
const kinds = {
  branch: (random, parentMm) =>
    drawBranch(random, Math.max(0.45, Math.min(1.4, parentMm) * drawUniform(random, 0.5, 1))),
  thorn(random, parentMm) {
    const [lengthMm, baseMm] = [
      drawUniform(random, 0.7, 3),
      Math.min(parentMm, drawUniform(random, 0.45, 1.05)),
    ];
    return {
      lengthMm,
      radiusAt: tapering(baseMm, drawUniform(random, 0.18, 0.35), lengthMm, drawUniform(random, 1, 2)),
    };
  },
  stump(random, parentMm) {
    const radiusMm = Math.min(0.8 * parentMm, drawUniform(random, 0.3, 0.7));
    const lengthMm = radiusMm * drawUniform(random, 3, 10);
    return {
      lengthMm,
      radiusAt: tapering(radiusMm * drawUniform(random, 1.1, 1.8), 0.85 * radiusMm, lengthMm, 3),
    };
  },
  funnel(random, parentMm) {
    const [baseMm, overMm] = [
      Math.min(parentMm, drawUniform(random, 0.8, 1.5)),
      drawUniform(random, 1.5, 3.5),
    ];
    const radiusAt = tapering(baseMm, drawUniform(random, 0.28, 0.55), overMm, drawUniform(random, 1, 1.8));
    return { lengthMm: overMm + drawUniform(random, 1.5, 12), radiusAt };
  },
};

/** Tries `counts[kind]` of each kind on the walls, in place, but none within 2 mm of a sphere to `avoid`. */
export function addLookAlikes(mask, random, counts, avoid = []) {
  const [voxels, [voxelMm]] = [listVoxels(mask), spacingMm(mask.affine)];
  for (const [kind, count] of Object.entries(counts))
    for (let n = 0; n < count; n++) {
      const [inside, way] = [positionOf(mask, voxels[drawIndex(random, voxels.length)]), drawWay(random)];
      const start = advance(inside, way, toWall(mask, inside, way) - 0.5);
      const point = applyAffine(mask.affine, start);
      if (avoid.some(({ centre, radiusMm }) => distanceBetween(centre, point) < radiusMm + 2)) continue;
      const chords = perAxis((axis) =>
        [-1, 1].reduce(
          (sum, side) =>
            sum +
            toWall(
              mask,
              inside,
              perAxis((other) => side * Number(other === axis)),
            ),
          0,
        ),
      );
      const parentMm = (chords.toSorted((a, b) => a - b)[1] * voxelMm) / 2;
      if (parentMm > 0.5) addTube(mask, random, { start, way, ...kinds[kind](random, parentMm) });
    }
}

/** How many of the 27 voxels round each voxel are artery, and the voxels that have any. */
function countNeighbours(mask) {
  const [counts, near, [width, height]] = [new Uint8Array(mask.data.length), [], mask.size];
  for (const voxel of listVoxels(mask))
    for (let z = -1; z <= 1; z++)
      for (let y = -1; y <= 1; y++)
        for (let x = voxel % width ? -1 : 0; x <= ((voxel + 1) % width ? 1 : 0); x++) {
          const other = voxel + (z * height + y) * width + x;
          if (counts[other]++ === 0) near.push(other);
        }
  return { counts, near };
}

/** Adds, in place, the voxels with `least` of 27 in the mask. 14 rounds the creases, and fewer thicken every wall. */
export function thicken(mask, least) {
  const { counts, near } = countNeighbours(mask);
  for (const voxel of near) if (counts[voxel] >= least) mask.data[voxel] ||= vessel;
}

/** Thins some vessels and thickens others, in place. The thinnest break off, and leave stumps as real masks have. */
export function varyCalibres(mask, random) {
  const { counts, near } = countNeighbours(mask);
  const [usual, waves] = [drawUniform(random, 10, 17), perAxis(() => drawUniform(random, 0.04, 0.2))];
  for (const voxel of near) {
    const swell = positionOf(mask, voxel).reduce((sum, at, axis) => sum + Math.sin(at * waves[axis]), 0);
    if (counts[voxel] >= usual + 1.5 * swell) mask.data[voxel] ||= vessel;
    else if (mask.data[voxel] === vessel) mask.data[voxel] = 0;
  }
}

// Scans from the second renderer, which training never sees.
import { crc32 } from 'node:zlib';
import { drawSpheres } from '@tomokit/annotations';
import {
  applyAffine,
  createRandom,
  cropVolume,
  distanceBetween,
  drawIndex,
  drawNormal,
  drawUniform,
  perAxis,
  spacingMm,
} from '@tomokit/volume';
import { pairOf } from './cohort.js';
import { layersOf, listVoxels, renderBandLimited } from './second-renderer.js';

const renderingsATree = 2;
const [ballsATree, apartMm] = [10, 12];
/** A parent with this many layers of voxels is about 2 mm wide. */
const leastLayers = 3;

/** Adds a ball of 1.5 to 3 mm to the wall nearest to a deep voxel, in place, if most of it stands free. */
function addBall(mask, deep, random, taken) {
  const [width, height] = mask.size;
  const indexOf = ([x, y, z]) => (z * height + y) * width + x;
  const heading = perAxis(() => drawNormal(random));
  const start = [deep % width, Math.floor(deep / width) % height, Math.floor(deep / (width * height))];
  const along = (voxels) =>
    perAxis((axis) => start[axis] + (voxels * heading[axis]) / Math.hypot(...heading));
  let toWall = 0;
  while (mask.data[indexOf(along(toWall).map(Math.round))]) toWall += 0.25;

  const radiusMm = drawUniform(random, 0.75, 1.5);
  const radiusVoxels = radiusMm / spacingMm(mask.affine)[0];
  const middle = along(toWall + 0.6 * radiusVoxels);
  const ball = { centre: applyAffine(mask.affine, middle), radiusMm };
  const side = 2 * Math.ceil(radiusVoxels) + 3;
  const corner = middle.map((at) => Math.round(at - side / 2));
  if (corner.some((at, axis) => at < 0 || at + side > mask.size[axis])) return undefined;
  if (taken.some(({ centre }) => distanceBetween(centre, ball.centre) < apartMm)) return undefined;
  const box = cropVolume(mask, { start: corner, size: [side, side, side] });
  const inside = listVoxels(drawSpheres([ball], box));
  if (inside.filter((i) => box.data[i]).length > inside.length / 3) return undefined;
  for (const i of inside)
    mask.data[indexOf(perAxis((axis) => corner[axis] + (Math.floor(i / side ** axis) % side)))] ||= 2;
  return ball;
}

/** The trees with their own aneurysms. */
export async function* testTrees({ trees, head, seed }) {
  for (const { name: patient, sacs, readMask } of trees) {
    const [mask, random] = [await readMask(), createRandom(seed, crc32(patient))];
    for (let copy = 0; copy < renderingsATree; copy++) {
      const scan = renderBandLimited(mask, random, head.core);
      yield { name: `${patient}-${copy}`, patient, scan, pairs: sacs.map(pairOf) };
    }
  }
}

/** The same trees with grafts under 3 mm as well. */
export async function* testGrafts({ trees, head, seed }) {
  for (const { name: patient, sacs, readMask } of trees) {
    const [mask, random] = [await readMask(), createRandom(seed, crc32(patient), 1)];
    const deep = [...layersOf(mask, listVoxels(mask))].filter(([, layer]) => layer === leastLayers);
    const spheres = [...sacs];
    while (spheres.length < sacs.length + ballsATree) {
      const ball = addBall(mask, deep[drawIndex(random, deep.length)][0], random, spheres);
      if (ball) spheres.push(ball);
    }
    yield {
      name: patient,
      patient,
      scan: renderBandLimited(mask, random, head.core),
      pairs: spheres.map(pairOf),
    };
  }
}

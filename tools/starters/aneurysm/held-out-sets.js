// The scans that choose the threshold, and those that test it. A set yields `{ patient, scan, sacs, grafts }`.
import { crc32 } from 'node:zlib';
import { drawSpheres } from '@tomokit/annotations';
import {
  applyAffine,
  createRandom,
  cropVolume,
  distanceBetween,
  drawIndex,
  drawUniform,
  spacingMm,
} from '@tomokit/volume';
import { denoise, reslice, sharpen, zeroBackground } from './alterations.js';
import { renderBandLimited } from './band-limited-renderer.js';
import { protocols, renderInflow } from './inflow-renderer.js';
import { addLookAlikes, thicken } from './look-alikes.js';
import { advance, drawWay, layersOf, listVoxels, positionOf, sac, toWall, voxelAt } from './mask-voxels.js';
import { renderVaried } from './varied-renderer.js';

const [ballsATree, apartMm] = [10, 12];
/** A parent with this many layers of voxels is about 2 mm wide. */
const leastLayers = 3;

/** Adds a ball of 1.5 to 3 mm to the wall nearest to a deep voxel, in place, if most of it stands free. */
function addBall(mask, deep, random, taken) {
  const [start, way] = [positionOf(mask, deep), drawWay(random)];
  const radiusMm = drawUniform(random, 0.75, 1.5);
  const radiusVoxels = radiusMm / spacingMm(mask.affine)[0];
  const middle = advance(start, way, toWall(mask, start, way) + 0.6 * radiusVoxels);
  const ball = { centre: applyAffine(mask.affine, middle), radiusMm };
  const side = 2 * Math.ceil(radiusVoxels) + 3;
  const corner = middle.map((at) => Math.round(at - side / 2));
  if (corner.some((at, axis) => at < 0 || at + side > mask.size[axis])) return undefined;
  if (taken.some(({ centre }) => distanceBetween(centre, ball.centre) < apartMm)) return undefined;
  const box = cropVolume(mask, { start: corner, size: [side, side, side] });
  const inside = listVoxels(drawSpheres([ball], box));
  if (inside.filter((i) => box.data[i]).length > inside.length / 3) return undefined;
  for (const i of inside) mask.data[voxelAt(mask, advance(corner, positionOf(box, i), 1))] ||= sac;
  return ball;
}

/** Adds balls to a tree, in place, and gives their spheres. */
function addBalls(mask, sacs, random) {
  const deep = [...layersOf(mask, listVoxels(mask))].filter(([, layer]) => layer === leastLayers);
  const balls = [];
  while (balls.length < ballsATree) {
    const ball = addBall(mask, deep[drawIndex(random, deep.length)][0], random, [...sacs, ...balls]);
    if (ball) balls.push(ball);
  }
  return balls;
}

/** A set for each of the `renderers`, by its name. */
function setsOf(renderers, { trees, seed }, { withGrafts = false } = {}) {
  const sets = Object.entries(renderers).map(([name, render]) => [
    name,
    async function* () {
      for (const { name: patient, sacs, readMask } of trees) {
        const [mask, random] = [await readMask(), createRandom(seed, crc32(patient), crc32(name))];
        const grafts = withGrafts ? addBalls(mask, sacs, random) : [];
        yield { patient, scan: render(mask, random, sacs), sacs, grafts };
      }
    },
  ]);
  return Object.fromEntries(sets);
}

export function validationSets(source) {
  const varied = (mask, random) => renderVaried(mask, random, source.head.tissue);
  const bandLimited = (mask, random) => renderBandLimited(mask, random, source.head.core);
  function thickened(mask, random) {
    thicken(mask, 9);
    return bandLimited(mask, random);
  }
  const masked = (mask, random) => zeroBackground(varied(mask, random), 0.15);
  return {
    trees: setsOf({ varied, 'band-limited': bandLimited, thickened, masked }, source),
    grafts: setsOf({ 'band-limited': bandLimited }, source, { withGrafts: true }),
  };
}

const realCopies = {
  'as it is': (scan) => scan,
  'thresholded low': (scan) => zeroBackground(scan, 0.08),
  'thresholded high': (scan) => zeroBackground(scan, 0.25),
  denoised: (scan) => denoise(scan, 0.15),
  interpolated: (scan) => reslice(reslice(scan, 1), 0.35),
  sharpened: (scan) => sharpen(denoise(scan, 0.05), 0.5),
};

/** `healthy` has the real scans by name. */
export function testSets({ healthy, ...source }) {
  const inflow = (protocol) => (mask, random) =>
    renderInflow(mask, random, source.head.core, protocols[protocol]);
  const [low, high] = [inflow('1.5 T'), inflow('3 T')];
  const masked = (mask, random) => zeroBackground(high(mask, random), 0.15);
  const either = (mask, random) => (random() < 0.5 ? low : high)(mask, random);
  const bandLimited = (mask, random) => renderBandLimited(mask, random, source.head.core);
  function withLookAlikes(mask, random, sacs) {
    addLookAlikes(mask, random, { thorn: 8, stump: 8, funnel: 8 }, sacs);
    thicken(mask, 11);
    return high(mask, random);
  }
  const real = Object.entries(realCopies).map(([name, alter]) => [
    name,
    () =>
      Object.entries(healthy).map(([patient, scan]) => ({
        patient,
        scan: alter(scan),
        sacs: [],
        grafts: [],
      })),
  ]);
  return {
    trees: setsOf({ '1.5 T': low, '3 T': high, '3 T, masked': masked }, source),
    grafts: setsOf({ inflow: either, 'band-limited': bandLimited }, source, { withGrafts: true }),
    real: Object.fromEntries(real),
    'look-alikes': setsOf({ '3 T': withLookAlikes }, source),
  };
}

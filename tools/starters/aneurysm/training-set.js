// The starter's training scans. Most are small crops, which give the most looks for the time spent rendering.
import { crc32 } from 'node:zlib';
import {
  applyAffine,
  createRandom,
  cropVolume,
  drawIndex,
  drawUniform,
  invertAffine,
  labelMapOn,
  perAxis,
  percentiles,
  spacingMm,
} from '@tomokit/volume';
import { pairOf } from './cohort.js';
import { drawDiameter, graftSacs, renderVaried } from './varied-renderer.js';

/** Crops round each real sac and at drawn places in each tree, and the grafts tried on each. */
const mixedPlan = {
  bySac: { count: 9, sideMm: 42, grafts: 0 },
  anywhere: { count: 8, sideMm: 58, grafts: 6 },
  drawDiameter,
};
/** Sacs under 3 mm are the slowest to learn, so they get crops of their own. */
const smallPlan = {
  bySac: { count: 6, sideMm: 44, grafts: 3 },
  anywhere: { count: 3, sideMm: 44, grafts: 6 },
  drawDiameter: (random) => drawUniform(random, 1.5, 3),
};
const [headCrops, headCropMm, graftsAHeadCrop, siphonCopies] = [30, 64, 6, 8];
/** The largest diameter overstates a long sac, whose sphere would then take in its parent. */
const labelledShare = 0.85;

/** A cube round a voxel, moved to lie within the volume. */
function cubeRound(volume, voxel, sideMm) {
  const spacing = spacingMm(volume.affine);
  const size = perAxis((axis) => Math.min(volume.size[axis], Math.round(sideMm / spacing[axis])));
  const start = perAxis((axis) =>
    Math.max(0, Math.min(volume.size[axis] - size[axis], Math.round(voxel[axis] - size[axis] / 2))),
  );
  return cropVolume(volume, { start, size });
}

/** How far inside the grid a point is, in millimetres; negative outside. */
function depthIn({ affine, size }, point) {
  const [voxel, spacing] = [applyAffine(invertAffine(affine), point), spacingMm(affine)];
  return Math.min(...perAxis((axis) => spacing[axis] * Math.min(voxel[axis], size[axis] - 1 - voxel[axis])));
}

function drawVoxel({ data, size }, random, above) {
  for (;;) {
    const [x, y, z] = size.map((length) => drawIndex(random, length));
    if (data[(z * size[1] + y) * size[0] + x] > above) return [x, y, z];
  }
}

const drawDiameters = (random, length, draw = drawDiameter) =>
  Array.from({ length }, () => draw(random)).sort((a, b) => b - a);

async function* treeCrops({ name: patient, sacs, readMask }, tissue, random, plan) {
  const mask = await readMask();
  const nearSac = ({ centre }) =>
    applyAffine(
      invertAffine(mask.affine),
      centre.map((mm) => mm + drawUniform(random, -8, 8)),
    );
  const crops = [
    ...sacs.flatMap((sac) => Array.from({ length: plan.bySac.count }, () => [nearSac(sac), plan.bySac])),
    ...Array.from({ length: plan.anywhere.count }, () => [drawVoxel(mask, random, 0), plan.anywhere]),
  ];
  for (const [index, [voxel, { sideMm, grafts }]] of crops.entries()) {
    const crop = cubeRound(mask, voxel, sideMm);
    const held = sacs.filter(({ centre, radiusMm }) => depthIn(crop, centre) > -radiusMm);
    if (held.some(({ centre }) => depthIn(crop, centre) < 1)) continue;
    const { grafted, pairs } = graftSacs(crop, random, {
      diametersMm: drawDiameters(random, grafts, plan.drawDiameter),
      taken: held,
    });
    const real = held.map(({ centre, radiusMm }) => pairOf({ centre, radiusMm: labelledShare * radiusMm }));
    const scan = renderVaried(grafted, random, tissue);
    yield { name: `${patient}-${index}`, patient, scan, pairs: [...real, ...pairs] };
  }
}

/** A real scan as it is, and crops of it with grafts on what exceeds `arteryLevel`. */
function* realCrops(patient, scan, { copies, grafts, arteryLevel }, seed) {
  const random = createRandom(seed, crc32(patient));
  yield { name: patient, patient, scan, pairs: [] };
  for (let index = 0; index < copies; index++) {
    const crop = cubeRound(scan, drawVoxel(scan, random, 1.3 * arteryLevel), headCropMm);
    const arteries = labelMapOn(
      crop,
      Uint8Array.from(crop.data, (value) => value > arteryLevel),
    );
    const { grafted, pairs } = graftSacs(crop, random, {
      diametersMm: drawDiameters(random, grafts),
      arteries,
    });
    yield { name: `${patient}-${index}`, patient, scan: grafted, pairs };
  }
}

export async function* trainingScans({ trees, head, siphon, seed }) {
  const halfOfBrightest = ({ data }) => percentiles(data, [99.99])[0] / 2;
  const [inHead, inSiphon] = [head.scan, siphon].map(halfOfBrightest);
  yield* realCrops(
    'head',
    head.scan,
    { copies: headCrops, grafts: graftsAHeadCrop, arteryLevel: 0.9 * inHead },
    seed,
  );
  yield* realCrops('siphon', siphon, { copies: siphonCopies, grafts: 1, arteryLevel: 0.8 * inSiphon }, seed);
  for (const tree of trees)
    yield* treeCrops(tree, head.tissue, createRandom(seed, crc32(tree.name)), mixedPlan);
  for (const tree of trees)
    for await (const made of treeCrops(tree, head.tissue, createRandom(seed, crc32(tree.name), 1), smallPlan))
      yield { ...made, name: `${made.name}-small` };
}

/** Each whole tree twice: as it is, and with grafts. */
export async function* validationScans({ trees, head, seed }) {
  for (const { name: patient, sacs, readMask } of trees) {
    const [mask, random] = [await readMask(), createRandom(seed, crc32(patient))];
    for (const grafts of [0, 16]) {
      const { grafted, pairs } = graftSacs(mask, random, {
        diametersMm: drawDiameters(random, grafts),
        taken: sacs,
      });
      const scan = renderVaried(grafted, random, head.tissue);
      yield { name: `${patient}-${grafts}`, patient, scan, pairs: [...sacs.map(pairOf), ...pairs] };
    }
  }
}

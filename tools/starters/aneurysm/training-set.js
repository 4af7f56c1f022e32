// The starter's training cases: small crops, which give the most looks for the time spent rendering.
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
import { alterSometimes, levelsOf } from './alterations.js';
import { renderBandLimited } from './band-limited-renderer.js';
import { graftSacs, labelledShare } from './grafts.js';
import { addLookAlikes, thicken, varyCalibres } from './look-alikes.js';
import { voxelAt } from './mask-voxels.js';
import { renderVaried } from './varied-renderer.js';

/** Crops round each real sac, and at drawn places in each tree. */
const [cropsASac, cropsATree, cropMm] = [7, 14, 42];
const [headCrops, headCropMm, siphonCopies] = [140, 48, 16];
const bandLimitedShare = 0.4;
/** A sac with less of the large arteries' contrast would teach the network to see one in any unevenness. */
const leastContrast = 0.12;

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

const voxelOf = ({ affine }, point) => applyAffine(invertAffine(affine), point);

/** Alters a scan, and leaves unjudged the sacs that it then hides, or that its edge cuts. */
function finishCase(original, spheres, random) {
  const scan = alterSometimes(original, random);
  const [tissue, artery] = levelsOf(scan);
  const isSeen = ({ centre }) =>
    depthIn(scan, centre) > 1 &&
    scan.data[voxelAt(scan, voxelOf(scan, centre))] > tissue + leastContrast * (artery - tissue);
  return { scan, aneurysms: spheres.filter(isSeen), ignored: spheres.filter((sphere) => !isSeen(sphere)) };
}

/** Changes a crop of a tree, whose few dozen shapes a network would learn by heart, and renders it. */
function renderCrop(crop, random, { sacs, grafts, donors, head }) {
  const taken = sacs
    .filter(({ centre, radiusMm }) => depthIn(crop, centre) > -radiusMm)
    .map(({ centre, radiusMm }) => ({ centre, radiusMm: labelledShare * radiusMm }));
  addLookAlikes(crop, random, { branch: drawIndex(random, 6), funnel: 2 }, taken);
  if (random() < 0.6) varyCalibres(crop, random);
  const { grafted, spheres } = graftSacs(crop, random, { count: grafts, taken, donors });
  const all = [...taken, ...spheres];
  addLookAlikes(grafted, random, { thorn: 9, stump: 5, funnel: 3 }, all);
  if (random() < 0.6) thicken(grafted, drawUniform(random, 7, 15));
  const scan =
    random() < bandLimitedShare
      ? renderBandLimited(grafted, random, head.core)
      : renderVaried(grafted, random, head.tissue);
  return finishCase(scan, all, random);
}

/** Each is rendered when it is loaded, from a random stream of its own. */
const casesOf = (patient, length, seed, make) =>
  Array.from({ length }, (_, index) => ({
    name: `${patient}-${index}`,
    load: async () => make(createRandom(seed, crc32(patient), index), index),
  }));

/** Crops of one real scan, stripped or not, with grafts on what exceeds `arteryShare` of its brightest. */
function realCases(patient, scans, { copies, grafts, arteryShare }, seed) {
  const level = arteryShare * percentiles(scans[0].data, [99.99])[0];
  return casesOf(patient, copies, seed, (random, index) => {
    const scan = scans[index % scans.length];
    const crop = cubeRound(scan, drawVoxel(scan, random, level * drawUniform(random, 0.6, 1.3)), headCropMm);
    const arteries = labelMapOn(crop, new Uint8Array(crop.data.map((value) => Number(value > level))));
    const { grafted, spheres } = graftSacs(crop, random, { count: drawIndex(random, grafts + 1), arteries });
    return finishCase(grafted, spheres, random);
  });
}

export async function trainingCases({ trees, head, siphon, seed }) {
  const donors = [];
  for (const { sacs, readMask } of trees) {
    const mask = await readMask();
    for (const sac of sacs)
      donors.push({ ...sac, mask: cubeRound(mask, voxelOf(mask, sac.centre), 2 * sac.radiusMm + 3) });
  }
  // The cases are loaded in order, so one tree at a time is enough to hold.
  let latest;
  const treeCases = ({ name, sacs, readMask }) =>
    casesOf(name, cropsASac * sacs.length + cropsATree, seed, async (random, index) => {
      if (latest?.name !== name) latest = { name, mask: await readMask() };
      const { mask } = latest;
      const near = sacs[Math.floor(index / cropsASac)]?.centre.map((mm) => mm + drawUniform(random, -8, 8));
      const crop = cubeRound(mask, near ? voxelOf(mask, near) : drawVoxel(mask, random, 0), cropMm);
      return renderCrop(crop, random, { sacs, grafts: near ? 3 : 6, donors, head });
    });
  return [
    ...realCases(
      'head',
      [head.scan, head.stripped],
      { copies: headCrops, grafts: 5, arteryShare: 0.45 },
      seed,
    ),
    ...realCases('siphon', [siphon], { copies: siphonCopies, grafts: 1, arteryShare: 0.4 }, seed),
    ...trees.flatMap(treeCases),
  ];
}

// Grafts small or dim aneurysms onto angiograms, and counts the detections that skipping tiles loses.
import { basename } from 'node:path';
import {
  aneurysmPresets,
  createDetector,
  findDetections,
  initAneurysmModel,
} from '@tomokit/aneurysm-detection';
import { sphereFromPoints } from '@tomokit/annotations';
import { useBackend } from '@tomokit/backends';
import { decodeModel } from '@tomokit/model-file';
import { graftAneurysm } from '@tomokit/phantoms';
import { stripSkull } from '@tomokit/skullstrip';
import {
  applyAffine,
  createRandom,
  cropVolume,
  distanceBetween,
  drawUniform,
  invertAffine,
  isTomokitError,
  labelMapOn,
  perAxis,
  percentiles,
  shuffle,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import { readBytes, readVolume } from '@tomokit/volume-io/node';

const [modelPath, ...paths] = process.argv.slice(2);
if (paths.length === 0) {
  console.error('usage: node tools/check-tile-skipping.js MODEL SCAN...');
  process.exit(2);
}

const graftsPerScan = 40;
const apartMm = 11;
const lowThreshold = 0.3;

/** Half are small. The others are dim: they get only part of a graft's usual signal. */
const drawKind = (random, n) =>
  n % 2
    ? { diameterMm: drawUniform(random, 2.5, 4), signal: 1 }
    : { diameterMm: drawUniform(random, 4, 7), signal: drawUniform(random, 0.3, 0.7) };

const indexOf = ([x, y, z], { size }) => x + size[0] * (y + size[1] * z);
const voxelOf = (index, { size }) =>
  perAxis((axis) => Math.floor(index / [1, size[0], size[0] * size[1]][axis]) % size[axis]);

/** Adds a graft to the scan, in place, within 9 mm of a voxel. Gives its sphere, if there is room. */
function graftNear(voxel, scan, level, random, { diameterMm, signal }) {
  const reach = spacingMm(scan.affine).map((mm) => Math.ceil(9 / mm));
  const start = perAxis((axis) => voxel[axis] - reach[axis]);
  const size = perAxis((axis) => 2 * reach[axis] + 1);
  if (start.some((first, axis) => first < 0 || first + size[axis] > scan.size[axis])) return undefined;
  const box = cropVolume(scan, { start, size });
  const arteries = labelMapOn(
    box,
    Uint8Array.from(box.data, (value) => value > level),
  );
  try {
    const { grafted, neck, dome } = graftAneurysm(box, random, { diameterMm, arteries });
    grafted.data.forEach((value, i) => {
      if (value === box.data[i]) return;
      const place = voxelOf(i, box).map((index, axis) => index + start[axis]);
      scan.data[indexOf(place, scan)] += signal * (value - box.data[i]);
    });
    return sphereFromPoints(neck, dome);
  } catch (error) {
    if (isTomokitError(error)) return undefined;
    throw error;
  }
}

async function addGrafts(scan, random) {
  const { data } = (await stripSkull(scan)).stripped;
  // This low a level takes in dim distal arteries, and keeping the grafts apart sends many of them there.
  const level = 0.3 * percentiles(data, [99.99])[0];
  const bright = [];
  for (let i = 0; i < data.length; i++) if (data[i] > level) bright.push(i);
  const grafts = [];
  for (const index of shuffle(random, bright).slice(0, 10 * graftsPerScan)) {
    const voxel = voxelOf(index, scan);
    const point = applyAffine(scan.affine, voxel);
    if (grafts.some(({ centre }) => distanceBetween(centre, point) < apartMm)) continue;
    const graft = graftNear(voxel, scan, level, random, drawKind(random, grafts.length));
    if (graft && grafts.push(graft) === graftsPerScan) break;
  }
  return grafts;
}

await useBackend('simd');
const model = decodeModel(await readBytes(modelPath));
const { minVolumeMm3, skullStrip } = model.metadata.preprocessing;
const detector = createDetector(model);
// The choice of tiles does not depend on the weights, so the least network shows what the paper's would search.
const { paper } = aneurysmPresets;
const smallTiles = createDetector(
  initAneurysmModel({
    preset: {
      ...paper,
      network: { baseWidth: 1, levels: 1 },
      processing: { ...paper.processing, skullStrip },
    },
  }),
);

const rows = [];
for (const [index, path] of paths.entries()) {
  const scan = await readVolume(path);
  const grafts = await addGrafts(scan, createRandom(0, index));
  const all = await detector.detect(scan, { allTiles: true });
  const [own, small] = [await detector.detect(scan), await smallTiles.detect(scan)];
  const withinSmall = volumeOn(
    scan,
    all.probability.data.map((p, i) => p * small.searched.data[i]),
  );
  const searchedIn = ({ searched }) =>
    grafts.filter(
      ({ centre }) =>
        searched.data[indexOf(applyAffine(invertAffine(scan.affine), centre).map(Math.round), scan)],
    ).length;
  for (const threshold of [model.metadata.threshold, lowThreshold]) {
    const [expected, ...skipping] = [all.probability, own.probability, withinSmall].map((probability) =>
      findDetections(probability, { threshold, minVolumeMm3 }),
    );
    const lacking = (found, toleranceMm) =>
      expected.filter(({ centre }) => !found.some((d) => distanceBetween(d.centre, centre) <= toleranceMm))
        .length;
    const isFound = ({ centre, radiusMm }) =>
      expected.some((d) => distanceBetween(d.centre, centre) <= radiusMm + 0.5);
    rows.push({
      scan: `${index + 1} ${basename(path)}`,
      threshold,
      grafts: grafts.length,
      searched: [all, own, small].map(searchedIn).join(' '),
      found: grafts.filter(isFound).length,
      detections: expected.length,
      tiles: `${own.tiles.run}/${own.tiles.all}`,
      lost: lacking(skipping[0], 1),
      changed: lacking(skipping[0], 0),
      'paper tiles': `${small.tiles.run}/${small.tiles.all}`,
      'paper lost': lacking(skipping[1], 1),
      'paper changed': lacking(skipping[1], 0),
    });
  }
}
console.table(rows);
if (rows.some((row) => row.lost + row['paper lost'] > 0)) process.exitCode = 1;

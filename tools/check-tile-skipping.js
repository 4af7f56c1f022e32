// Grafts small or dim aneurysms onto angiograms, and counts the detections that skipping tiles loses.
import {
  aneurysmPresets,
  createDetector,
  findDetections,
  initAneurysmModel,
} from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { createRandom, distanceBetween, drawUniform, volumeOn } from '@tomokit/volume';
import { decodeModel } from '@tomokit/model-file';
import { readVolume } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { addGrafts, countFound } from './grafts.js';

const [modelPath, ...paths] = process.argv.slice(2);
if (paths.length === 0) {
  console.error('usage: node tools/check-tile-skipping.js MODEL SCAN...');
  process.exit(2);
}

// Few at a time, or the grafts would keep each other's tiles running.
const copiesPerScan = 8;
const graftsPerCopy = 14;
/** This low a share takes in dim distal arteries, where skipping is riskiest. */
const arteryShare = 0.3;
const lowThreshold = 0.3;
/** A detection that moves farther than this is lost. */
const toleranceMm = 1;

const drawKind = (random, isSmall) =>
  isSmall
    ? { diameterMm: drawUniform(random, 2.5, 4) }
    : { diameterMm: drawUniform(random, 4, 7), signal: drawUniform(random, 0.3, 0.7) };

await useBackend('simd');
const model = decodeModel(await readBytes(modelPath));
const { minVolumeMm3, skullStrip } = model.metadata.preprocessing;
const detector = createDetector(model);

// The paper's tiles are smaller, so more are skipped. The choice needs no weights, and the least network shows it.
const { paper } = aneurysmPresets;
const network = { baseWidth: 1, levels: 1 };
const paperTiler = createDetector(
  initAneurysmModel({ preset: { ...paper, network, processing: { ...paper.processing, skullStrip } } }),
);

const rows = {};
function addToRow(name, counts) {
  rows[name] ??= {};
  for (const [column, count] of Object.entries(counts))
    rows[name][column] = (rows[name][column] ?? 0) + count;
}

async function compare({ scan, grafts }) {
  const all = await detector.detect(scan, { allTiles: true });
  const { searched, tiles } = await paperTiler.detect(scan);
  const masked = all.probability.data.map((p, i) => p * searched.data[i]);
  const skipping = {
    "the model's tiles": await detector.detect(scan),
    "the paper's tiles": { probability: volumeOn(scan, masked), tiles },
  };
  for (const threshold of [model.metadata.threshold, lowThreshold]) {
    const expected = findDetections(all.probability, { threshold, minVolumeMm3 });
    for (const [name, { probability, tiles }] of Object.entries(skipping)) {
      const left = findDetections(probability, { threshold, minVolumeMm3 });
      const isLost = ({ centre }) =>
        left.every((other) => distanceBetween(other.centre, centre) > toleranceMm);
      addToRow(`${name}, threshold ${threshold}`, {
        tiles: tiles.all,
        run: tiles.run,
        grafts: grafts.length,
        'found in all': countFound(grafts, expected),
        'found in run': countFound(grafts, left),
        detections: expected.length,
        lost: expected.filter(isLost).length,
      });
    }
  }
}

for (const [index, path] of paths.entries()) {
  const scan = await readVolume(path);
  for (let copy = 0; copy < copiesPerScan; copy++) {
    const random = createRandom(0, index, copy);
    const kinds = Array.from({ length: graftsPerCopy }, (_, n) => drawKind(random, n % 2 === 0));
    await compare(await addGrafts(scan, random, { kinds, arteryShare }));
  }
}
console.table(rows);
if (Object.values(rows).some(({ lost }) => lost > 0)) process.exitCode = 1;

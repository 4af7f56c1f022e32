// Grafts aneurysms onto an angiogram with its skull, and detects them in copies altered as labs' scans are.
import { createDetector } from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { decodeModel } from '@tomokit/model-file';
import { stripSkull } from '@tomokit/skullstrip';
import {
  applyAffine,
  createRandom,
  cropVolume,
  distanceBetween,
  drawUniform,
  perAxis,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { addGrafts, countFound, hits } from './grafts.js';

const [modelPath, path] = process.argv.slice(2);
if (path === undefined) {
  console.error('usage: node tools/check-robustness.js MODEL SCAN');
  process.exit(2);
}

const copies = 6;
const graftsPerCopy = 4;
/** A cube of this side about the scan's middle stands for the circle of Willis. */
const cropMm = 80;

const head = await readVolume(path);
const middle = applyAffine(
  head.affine,
  perAxis((axis) => head.size[axis] / 2),
);
const isWellInsideCrop = (point) => distanceBetween(point, middle) < 0.4 * cropMm;

function cropMiddle(scan) {
  const size = perAxis((axis) =>
    Math.min(scan.size[axis], Math.round(cropMm / spacingMm(scan.affine)[axis])),
  );
  return cropVolume(scan, { start: perAxis((axis) => (scan.size[axis] - size[axis]) >> 1), size });
}

const mapValues = (change) => (scan) => volumeOn(scan, new Float32Array(scan.data).map(change));

const alterations = {
  'as it is': (scan) => scan,
  stripped: async (scan) => (await stripSkull(scan)).stripped,
  cropped: cropMiddle,
  'values / 1000': mapValues((value) => value / 1000),
  'values × 40 − 2000': mapValues((value) => 40 * value - 2000),
  'bright voxels': mapValues((value, i) => (i % 100_003 === 0 ? 32_767 : value)),
};

await useBackend('simd');
const detector = createDetector(decodeModel(await readBytes(modelPath)));
const rows = {};
for (let copy = 0; copy < copies; copy++) {
  const random = createRandom(0, copy);
  const kinds = Array.from({ length: graftsPerCopy }, () => ({ diameterMm: drawUniform(random, 4, 8) }));
  const { scan, grafts } = await addGrafts(head, random, {
    kinds,
    arteryShare: 0.5,
    isAllowed: isWellInsideCrop,
  });
  for (const [name, alter] of Object.entries(alterations)) {
    const { detections, findings } = await detector.detect(await alter(scan));
    const row = (rows[name] ??= { scans: 0, grafts: 0, found: 0, 'false positives': 0, warnings: 0 });
    row.scans++;
    row.grafts += grafts.length;
    row.found += countFound(grafts, detections);
    row['false positives'] += detections.filter((one) => !grafts.some((graft) => hits(one, graft))).length;
    row.warnings += findings.filter(({ severity }) => severity === 'warning').length;
  }
}
console.table(rows);

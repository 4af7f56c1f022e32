// Scores measureSac against the experts' sacs, on rendered scans, and counts what it outlines where there is none.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createDetector } from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { measureSac } from '@tomokit/measurements';
import { loadModel } from '@tomokit/models/node';
import { distanceBetween, percentiles } from '@tomokit/volume';
import { allowableCodes } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import { cropAround, expertMeasures, randomFor, renderers, seeds } from './sacs/cases.js';
import { inTissue, onArteries, onBrightVoxels } from './sacs/controls.js';
import { regrids } from './sacs/regrid.js';
import { splitHead } from './starters/aneurysm/real-head.js';
import { listTrees, splitTrees } from './starters/aneurysm/trees.js';

const { values, positionals } = parseArgs({
  options: { develop: { type: 'boolean' } },
  allowPositionals: true,
});
const [data] = positionals;
if (data === undefined) {
  console.error('usage: node tools/measure-sacs.js DATA_DIR [--develop]');
  process.exit(2);
}

// The method was developed on one set of patients, one renderer, half of the real head and one real siphon.
await useBackend('simd');
const { train, validation, test } = splitTrees(await listTrees(join(data, 'arteries')));
const halves = await splitHead(await readVolume(join(data, 'mra/tof_head_1p5T.nii.gz')));
const { varied, ...unseen } = renderers;
const [trees, used, head, siphon] = values.develop
  ? [train, { varied }, halves.left, '01']
  : [[...validation, ...test], unseen, halves.right, '02'];

const detector = createDetector(await loadModel('aneurysm-starter'));

const [errors, changes, controls] = [{}, {}, {}];
const add = (table, key, value) => (table[key] ??= []).push(value);
const sizesOf = ({ reason, maxDiameter, neck, height, volumeMm3 }) =>
  reason ? undefined : [maxDiameter.lengthMm, neck.lengthMm, height.lengthMm, volumeMm3];
const differences = (found, known) =>
  found && known && found.map((size, i) => (i < 3 ? size - known[i] : 100 * (size / known[i] - 1)));
function tryControls(name, scan, points) {
  for (const centre of points) add(controls, name, measureSac(scan, { centre }).reason === undefined);
}

for (const tree of trees) {
  const whole = await tree.readMask();
  for (const [index, sac] of tree.sacs.entries()) {
    const mask = cropAround(whole, sac.centre);
    const expert = Object.values(expertMeasures(mask, sac));
    for (const [renderer, render] of Object.entries(used)) {
      const random = randomFor(tree.name, index, renderer);
      const scan = render(mask, random, head);
      const { detections } = await detector.detect(scan, { skullStrip: false, allow: allowableCodes });
      const hit = detections.find(({ centre }) => distanceBetween(centre, sac.centre) <= sac.radiusMm);
      const drawn = Object.entries(seeds).map(([kind, draw]) => [kind, draw(sac, random)]);
      for (const [kind, seed] of hit ? [...drawn, ['starter', hit]] : drawn) {
        const sizes = sizesOf(measureSac(scan, seed));
        for (const key of [`${renderer}, ${kind}`, `all, ${kind}`])
          add(errors, key, differences(sizes, expert));
        if (kind !== 'detection' || !sizes) continue;
        for (const [name, regrid] of Object.entries(regrids))
          add(changes, name, differences(sizesOf(measureSac(...(await regrid(scan, seed, random)))), sizes));
      }
      tryControls('rendered arteries', scan, onArteries(mask, 1, random));
      tryControls('rendered tissue', scan, inTissue(mask, 1, random));
    }
  }
  console.error(tree.name);
}
const crop = await readVolume(join(data, `mra/vtrails_ica_${siphon}.nii.gz`));
tryControls('real arteries', head.scan, onBrightVoxels(head.stripped, 0.002, 40, randomFor('head')));
tryControls('real arteries', crop, onBrightVoxels(crop, 0.01, 10, randomFor('siphon')));
tryControls('real brain', head.scan, onBrightVoxels(head.stripped, 0.9, 30, randomFor('brain')));

function summarise(rows) {
  const found = rows.filter(Boolean);
  const cells = ['diameter mm', 'neck mm', 'height mm', 'volume %'].map((name, i) => {
    const signed = found.map((row) => row[i]);
    const figures = [...percentiles(signed.map(Math.abs), [50, 90]), ...percentiles(signed, [50])];
    return [name, figures.map((figure) => figure.toFixed(i < 3 ? 2 : 0)).join(' / ')];
  });
  return { outlined: `${found.length} of ${rows.length}`, ...Object.fromEntries(cells) };
}
const tableOf = (table, describe) =>
  Object.fromEntries(
    Object.entries(table)
      .sort()
      .map(([key, rows]) => [key, describe(rows)]),
  );

console.log(
  `${trees.length} patients. Of those outlined: median error / 90th percentile / median signed error`,
);
console.table(tableOf(errors, summarise));
console.log('The change when the same scan is on another grid');
console.table(tableOf(changes, summarise));
console.log('Where there is no sac');
console.table(
  tableOf(controls, (rows) => ({ outlined: `${rows.filter(Boolean).length} of ${rows.length}` })),
);

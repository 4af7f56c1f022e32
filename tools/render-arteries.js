// Renders a folder of artery masks, listed in its aneurysms.csv, as a training and a test set of angiograms.
import { join, resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import { formatPointPairs, numbersIn, parseTable } from '@tomokit/annotations';
import { writeManifest } from '@tomokit/datasets/node';
import { renderArteries } from '@tomokit/phantoms';
import { createRandom, distanceBetween, perAxis } from '@tomokit/volume';
import { readLabelMap, readText, writeFileAtomically, writeVolume } from '@tomokit/volume-io/node';

const [masks, out, seed = '0'] = process.argv.slice(2);
if (out === undefined || !/^\d+$/.test(seed)) {
  console.error('usage: node tools/render-arteries.js ARTERIES_DIR OUT_DIR [SEED]');
  process.exit(2);
}

const columnsOf = (point) => [`${point}_x`, `${point}_y`, `${point}_z`];

/** Training has the neck and dome. A test pair spans the sac's largest diameter, so its sphere is the hit rule. */
function pointPair(row) {
  const [centre, neck, dome] = ['centre', 'neck', 'dome'].map(
    (point) => numbersIn([row], columnsOf(point))[0],
  );
  if (row.cells.split === 'train') return { neck, dome };
  const [[diameterMm]] = numbersIn([row], ['max_diameter_mm']);
  const half = diameterMm / 2 / distanceBetween(neck, dome);
  const end = (side) => perAxis((axis) => centre[axis] + side * half * (dome[axis] - neck[axis]));
  return { neck: end(-1), dome: end(1) };
}

const { rows } = parseTable(await readText(join(masks, 'aneurysms.csv')), {
  required: [['subject', 'split', 'max_diameter_mm', ...['centre', 'neck', 'dome'].flatMap(columnsOf)]],
});
for (const split of ['train', 'test']) {
  const sacs = rows.filter(({ cells }) => cells.split === split);
  const cases = [];
  for (const name of new Set(sacs.map(({ cells }) => cells.subject))) {
    const [image, annotation] = [resolve(out, split, `${name}.nii.gz`), resolve(out, split, `${name}.csv`)];
    const mask = await readLabelMap(join(masks, `${name}.nii.gz`));
    await writeVolume(image, renderArteries(mask, createRandom(Number(seed), crc32(name))));
    await writeFileAtomically(
      annotation,
      formatPointPairs(sacs.filter(({ cells }) => cells.subject === name).map(pointPair)),
    );
    cases.push({ name, image, annotation, patient: name });
    console.error(`${split} ${name}`);
  }
  await writeManifest(join(out, `${split}.csv`), cases);
}

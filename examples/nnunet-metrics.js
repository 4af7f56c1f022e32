// Dice, HD95 and surface Dice of nnU-Net v2's predictions, by case and organ.
//
//   npm install @tomokit/metrics-kappa @tomokit/metrics-surface @tomokit/volume @tomokit/volume-io
//   node nnunet-metrics.js Dataset001_Name/labelsTs predictions
//
// nnUNetv2_predict leaves a dataset.json among its predictions. For a fold's validation folder, copy it there.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import { hausdorff95Mm, surfaceDice } from '@tomokit/metrics-surface';
import { isSameGrid, labelMapOn } from '@tomokit/volume';
import { readLabelMap } from '@tomokit/volume-io/node';

const toleranceMm = 1;

let folders = process.argv.slice(2);
if (folders.length === 0) {
  console.log('No folders were given, so this scores a tiny synthetic set in a temporary folder.');
  folders = await (await import('./synthetic-nnunet.js')).writeSyntheticSet();
}
if (folders.length !== 2) throw new Error('Give two folders: the labels, then the predictions.');
const [labelsFolder, predictionsFolder] = folders;

// An organ is one number or, in region-based training, a list of numbers. Regions may overlap.
const dataset = JSON.parse(readFileSync(join(predictionsFolder, 'dataset.json'), 'utf8'));
const { ignore, ...labels } = dataset.labels;
const organs = Object.entries(labels)
  .map(([organ, numbers]) => ({ organ, numbers: [numbers].flat().map(Number) }))
  .filter(({ numbers }) => numbers.some((number) => number !== 0));

const ending = dataset.file_ending;
const filesIn = (folder) => readdirSync(folder).filter((file) => file.endsWith(ending) && file[0] !== '.');
const [references, predictions] = folders.map(filesIn);
if (references.length === 0) throw new Error(`${labelsFolder} has no ${ending} file.`);

/** Where the reference says ignore, neither side has the organ. */
function maskOf({ data }, numbers, reference) {
  const mask = new Uint8Array(data.length);
  for (const number of numbers)
    for (let i = 0; i < data.length; i++) if (data[i] === number && reference.data[i] !== ignore) mask[i] = 1;
  return labelMapOn(reference, mask);
}

const rows = [];
for (const file of references.sort()) {
  const reference = await readLabelMap(join(labelsFolder, file));
  // To leave out a case without a prediction would flatter the means, so it misses everything.
  const prediction = predictions.includes(file)
    ? await readLabelMap(join(predictionsFolder, file))
    : labelMapOn(reference, new Uint8Array(reference.data.length));
  if (!isSameGrid(reference, prediction)) throw new Error(`${file} is not on the grid of its reference.`);
  for (const { organ, numbers } of organs) {
    const masks = [reference, prediction].map((map) => maskOf(map, numbers, reference));
    rows.push({
      case: file.slice(0, -ending.length),
      organ,
      dice: dice(countConfusion(...masks)),
      hd95Mm: hausdorff95Mm(...masks),
      surfaceDice: surfaceDice(...masks, { toleranceMm }),
    });
  }
}

const metrics = ['dice', 'hd95Mm', 'surfaceDice'];
const means = organs.map(({ organ }) => {
  const own = rows.filter((row) => row.organ === organ && !Number.isNaN(row.dice));
  const meanOf = (metric) => [metric, own.reduce((sum, row) => sum + row[metric], 0) / own.length];
  return { case: `mean of ${own.length}`, organ, ...Object.fromEntries(metrics.map(meanOf)) };
});
const table = [...rows, ...means];
for (const row of table) for (const metric of metrics) row[metric] = Number(row[metric].toFixed(4));
console.table(table);
console.log(`Surface Dice is within ${toleranceMm} mm. Infinity: one side lacks the organ. NaN: both do.`);

for (const file of predictions.filter((file) => !references.includes(file)))
  console.error(`${file} has no reference, so it is not scored.`);
for (const file of references.filter((file) => !predictions.includes(file))) {
  console.error(`${file} has no prediction, so it counts as missed.`);
  process.exitCode = 1;
}

// What the starter's card says.
import { readFileSync } from 'node:fs';
import { sources } from '../publish.js';

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const range = (values, format) => `${format(Math.min(...values))} to ${format(Math.max(...values))}`;

/** Of `evaluate`'s cases.csv, in which only the last column may hold a comma. */
function readRows(path) {
  const [names, ...rows] = readFileSync(path, 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return rows.map((cells) => Object.fromEntries(names.map((name, i) => [name, cells[i]])));
}

function describeOrgan(organ, rowsBySeed) {
  const over = (score) => rowsBySeed.map((rows) => rows.filter((row) => row.organ === organ).map(score));
  const dice = over((row) => Number(row.dice));
  const error = over((row) => 100 * Math.abs(row.prediction_ml / row.reference_ml - 1));
  const [share, percent] = [(value) => value.toFixed(3), (value) => `${value.toFixed(0)}%`];
  return {
    test: `Leave-one-out on three CTs: ${organ}`,
    result:
      `Dice ${share(mean(dice.flat()))} (by seed ${range(dice.map(mean), share)}; worst scan ${share(Math.min(...dice.flat()))}), ` +
      `volume error ${percent(mean(error.flat()))} (by seed ${range(error.map(mean), percent)})`,
  };
}

/** `tables` has the cases.csv of each seed's leave-one-out. */
export function describeStarter(tables) {
  const rowsBySeed = tables.map(readRows);
  const modelLabelled = 'model-labelled for self-training';
  return {
    description:
      'Labels the liver, kidneys, spleen and pancreas in CT, with or without contrast. An implicit U-Net that has ' +
      'learnt from eight CTs of seven patients. It has seen every labelled CT, so the results are of narrower ' +
      'networks that learnt in a like way, for fewer steps, from all but one. Two of the three references are ' +
      "probably another model's labels. It has not been scored on a full-range contrast CT. The pancreas is unreliable.",
    data: [
      {
        ...sources.totalSegmentator,
        use: `Two labelled CTs; one CT ${modelLabelled}; one patient's organ shapes`,
      },
      { ...sources.exampleCt, use: "One unenhanced CT, with that model's labels" },
      { ...sources.hcc, use: `Two CTs, ${modelLabelled}` },
      { ...sources.kits, use: `Two CTs of one patient, ${modelLabelled}` },
      { ...sources.amos, use: "One patient's organ shapes" },
    ],
    results: ['liver', 'kidneys', 'spleen', 'pancreas'].map((organ) => describeOrgan(organ, rowsBySeed)),
  };
}

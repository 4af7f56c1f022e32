// The real artery trees and their sacs, split by patient.
import { join } from 'node:path';
import { numbersIn, parseTable } from '@tomokit/annotations';
import { groupBy } from '@tomokit/volume/internal';
import { readLabelMap } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';

const columnsOf = (point) => [`${point}_x`, `${point}_y`, `${point}_z`];
/** One in this many of the data's training patients is kept for choosing the threshold. */
const validationEvery = 6;

function sacOf(row) {
  const [centre, neck, dome] = ['centre', 'neck', 'dome'].map(
    (point) => numbersIn([row], columnsOf(point))[0],
  );
  const [[diameterMm]] = numbersIn([row], ['max_diameter_mm']);
  return { centre, neck, dome, radiusMm: diameterMm / 2 };
}

/** Each patient of `aneurysms.csv`. A sac's sphere spans its largest diameter, which is the data's hit rule. */
export async function listTrees(folder) {
  const { rows } = parseTable(await readText(join(folder, 'aneurysms.csv')), {
    required: [['subject', 'split', 'max_diameter_mm', ...['centre', 'neck', 'dome'].flatMap(columnsOf)]],
  });
  return groupBy(rows, ({ cells }) => cells.subject).map((own) => ({
    name: own[0].cells.subject,
    split: own[0].cells.split,
    sacs: own.map(sacOf),
    readMask: () => readLabelMap(join(folder, `${own[0].cells.subject}.nii.gz`)),
  }));
}

export function splitTrees(trees) {
  const known = trees.filter(({ split }) => split === 'train');
  const validation = known.filter((_, index) => index % validationEvery === validationEvery - 1);
  return {
    train: known.filter((tree) => !validation.includes(tree)),
    validation,
    test: trees.filter(({ split }) => split === 'test'),
  };
}

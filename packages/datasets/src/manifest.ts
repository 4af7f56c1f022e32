import { type TableRow, formatTable, parseTable } from '@tomokit/annotations';
import { columnName } from '@tomokit/annotations/internal';
import { TomokitError } from '@tomokit/volume';
import { checkText } from '@tomokit/volume/internal';
import { type ListedCase, soundCases, withNameFaults } from './case-problems.js';
import { mainChannel } from './channels.js';
import { type Case, type Dataset, checkCases, healthy, mapPaths } from './dataset.js';
import { type LabelNames, formatLabelNames, parseLabelNames, splitList } from './label-names.js';
import { foldNamed, splitNamed } from './splits.js';

const optionalColumns = [
  'annotation',
  'label',
  'patient',
  'split',
  'fold',
  'label_names',
  'labelled',
] as const;

/** Other spellings are accepted: an ignored `patient_id` would silently put one person in two splits. */
const patientColumns = ['patient', 'patient_id', 'patientid', 'subject', 'subject_id', 'participant_id'];

const splitColumns = ['split', 'splits', 'set', 'subset', 'partition'];

const ownColumns = [
  'case',
  'image',
  ...optionalColumns.filter((column) => column !== 'fold'),
  'annotations',
  'labels',
  'labeled',
  ...patientColumns,
];

const volumeEnding = /\.(nii|nrrd|nhdr|mha|mhd|hdr)(\.gz)?$/i;

export const isImageColumn = (column: string): boolean => /^image(_.|\d)/.test(column);

/** The channel columns, such as `image_t1`. They must hold scans, unlike `image_quality`. */
function channelColumns(
  columns: readonly string[],
  rows: readonly TableRow[],
  exists: (path: string) => boolean,
): string[] {
  const isScan = (cell: string) =>
    volumeEnding.test(cell) || (!columns.includes('image') && (/[\\/]/.test(cell) || exists(cell)));
  const own = columns.filter(isImageColumn);
  const scans = own.filter((column) => rows.some(({ cells }) => cells[column] && isScan(cells[column])));
  if (columns.includes('image')) return scans.length > 0 ? ['image', ...scans] : [];
  return scans.length > 0 ? scans : own;
}

function channelsOf(
  cells: TableRow['cells'],
  columns: readonly string[],
): Pick<Case, 'image' | 'channelNames' | 'channelFiles'> {
  if (columns.length === 0) return { image: cells.image };
  const channelNames = columns.map((column) => column.replace(/^image_?/, '').toUpperCase() || column);
  const files = columns.map((column) => cells[column] ?? '');
  return {
    image: files[mainChannel(channelNames)],
    channelNames,
    ...(files.length > 1 && { channelFiles: files }),
  };
}

function listedRow(
  { line, cells }: TableRow,
  channels: readonly string[],
  namesOf: (cell: string) => LabelNames,
): ListedCase {
  const { annotation = cells.annotations, label = cells.labels, labelled = cells.labeled } = cells;
  const patient = cells[patientColumns.find((column) => column in cells) ?? 'patient'];
  const faults = channels.flatMap((column) =>
    cells[column] ? [] : `the ${column} is blank, and every case needs every channel`,
  );
  const [split, fold] = [splitNamed(cells.split), foldNamed(cells.fold)];
  if (cells.split && !split) {
    faults.push(`the split is ${JSON.stringify(cells.split.slice(0, 24))}; write train, validation or test`);
  }
  let labelNames: LabelNames | undefined;
  try {
    if (cells.label_names) labelNames = namesOf(cells.label_names);
  } catch (error) {
    faults.push((error as Error).message);
  }
  const further = Object.entries(cells).filter(([column]) => ![...ownColumns, ...channels].includes(column));
  const entry = {
    name: cells.case,
    ...channelsOf(cells, channels),
    ...(annotation && { annotation: annotation.toLowerCase() === healthy ? healthy : annotation }),
    ...(label && { label }),
    ...(patient && { patient }),
    ...(split && { split }),
    ...(fold !== undefined && { fold }),
    ...(labelNames && { labelNames }),
    ...(labelled && { labelled: splitList(labelled) }),
    ...(further.length > 0 && { columns: Object.fromEntries(further) }),
  };
  return { line, entry: mapPaths(entry, (path) => path.replaceAll('\\', '/')), faults };
}

/** `exists` tells a DICOM folder's bare name from other text. */
export function manifestRows(text: string, exists: (path: string) => boolean = () => false): ListedCase[] {
  checkText(text);
  const header = text.split(/[\r\n]+/, 100).find((line) => /\bcase\b/i.test(line)) ?? '';
  const first = /(?<!\w)image([_ -]+[a-z]|[_ -]*\d)[^,;\t"\r\n]*/i.exec(header)?.[0];
  const required = ['image', ...(first ? [columnName(first)] : [])].map((image) => ['case', image]);
  const { columns, rows } = parseTable(text, { required });
  const channels = channelColumns(columns, rows, exists);
  if (rows.length === 0) throw new TomokitError('bad-input', 'the manifest has a header but lists no case');
  const known = new Map<string, LabelNames>();
  const namesOf = (cell: string) => known.get(cell) ?? known.set(cell, parseLabelNames(cell)).get(cell)!;
  // `set`, `subset` and the like count too: ignoring them would let the test cases be trained on.
  const split = splitColumns.find(
    (column) =>
      columns.includes(column) && (column === 'split' || rows.some(({ cells }) => splitNamed(cells[column]))),
  );
  return rows.map(({ line, cells }) =>
    listedRow({ line, cells: split ? { ...cells, split: cells[split] } : cells }, channels, namesOf),
  );
}

/** Reads a manifest's text. Paths stay relative to the manifest, and no file is looked for. */
export function parseManifest(text: string): Dataset {
  return { cases: soundCases(withNameFaults(manifestRows(text))) };
}

/** Formats cases as a CSV manifest, with only the optional columns that some case uses. */
export function formatManifest(cases: readonly Case[]): string {
  checkCases(cases);
  soundCases(withNameFaults(cases.map((entry, i) => ({ line: i + 2, entry }))));
  const [{ channelFiles: several, channelNames = [] } = {}] = cases as Partial<Case>[];
  const images = several
    ? channelNames.map((name) => (name === 'image' ? name : `image_${name}`))
    : ['image'];
  const rows = cases.map((entry) => {
    // Otherwise a path such as -1.nii would be escaped as a formula, and no longer be found.
    const { image, channelFiles, annotation, label } = mapPaths(entry, (path) =>
      /^[\p{L}\p{N}./_]/u.test(path) ? path : `./${path}`,
    );
    const { name, patient, split, fold, labelNames, labelled } = entry;
    const names = labelNames && formatLabelNames(labelNames);
    return {
      case: name,
      ...Object.fromEntries(images.map((column, i) => [column, channelFiles?.[i] ?? image])),
      annotation,
      label,
      patient,
      split,
      fold: fold?.toString(),
      label_names: names,
      labelled: labelled?.join(),
    };
  });
  const used = optionalColumns.filter((column) => rows.some((row) => row[column]));
  return formatTable(rows, ['case', ...images, ...used]);
}

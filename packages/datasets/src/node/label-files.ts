import { dirname, join } from 'node:path';
import { numbersIn, parseTable } from '@tomokit/annotations';
import { type LabelMap, TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { caseName, readSegmentation, readVolumeInfo } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { type LabelNames, labelNamesOfJson, namedLabels } from '../label-names.js';
import { ifPresent, isFolder, isVolume, listFolder, readJson } from './folders.js';

/** One label map of a file or folder. Its voxels are read only when they are asked for. */
export interface Layer {
  readonly file: string;
  /** What its numbers mean, or the one name of all its non-zero voxels. Absent if nothing names them. */
  readonly names?: LabelNames | string;
  /** Slicer may save only the box that holds the segments. */
  readonly mayBeCropped: boolean;
  read(): Promise<LabelMap>;
}

/** Of two rows for one label the first counts: the others measure its parts. */
function namesOfTable(text: string): LabelNames {
  const rows = parseTable(text, { required: ['label', 'name'] }).rows.filter(({ cells }) => cells.label);
  return Object.fromEntries(
    numbersIn(rows, ['label'])
      .map(([label], i) => [label, rows[i].cells.name] as const)
      .reverse(),
  );
}

/** The label names in a folder's `labels.json` or `dataset.json`. */
export async function readNamesIn(folder: string): Promise<LabelNames | undefined> {
  for (const name of ['labels.json', 'dataset.json']) {
    const file = await ifPresent(join(folder, name));
    const json = file ? await readJson(file) : {};
    const labels = json.labels ?? (file && name === 'labels.json' ? json : undefined);
    if (file && labels) return aboutFile(file, () => labelNamesOfJson(labels));
  }
  return undefined;
}

/** What `segment` or nnU-Net wrote beside a label map. */
async function namesBeside(file: string): Promise<LabelNames | undefined> {
  const table = caseName(file) === 'labels' && (await ifPresent(join(dirname(file), 'volumes.csv')));
  return (
    (await readNamesIn(dirname(file))) ??
    (table ? aboutFile(table, async () => namesOfTable(await readText(table))) : undefined)
  );
}

/** `given` names the numbers of a file that names none itself, or only as `Segment_1` and so on. */
export async function openLabelFile(file: string, given?: LabelNames | string): Promise<Layer[]> {
  const { segments = [] } = await readVolumeInfo(file);
  if (segments.length === 0) {
    const read = async () => (await readSegmentation(file)).layers[0];
    return [{ file, names: given ?? (await namesBeside(file)), mayBeCropped: false, read }];
  }
  let content: ReturnType<typeof readSegmentation> | undefined;
  const layers = [...new Set(segments.map(({ layer }) => layer))];
  const nameOf = ({ name, label }: (typeof segments)[number]): string => {
    const isDefault = layers.length === 1 && /^Segment[_ ]?\d*$/i.test(name);
    return (isDefault && (typeof given === 'string' ? given : given?.[label])) || name;
  };
  return layers.map((index) => ({
    file,
    names: Object.fromEntries(
      segments.filter(({ layer }) => layer === index).map((segment) => [segment.label, nameOf(segment)]),
    ),
    mayBeCropped: true,
    read: async () => (await (content ??= readSegmentation(file))).layers[index],
  }));
}

/** The layers of a label file, or of a folder in which each file is the organ that it is named after. */
export async function openLabels(path: string, given?: LabelNames): Promise<Layer[]> {
  if (!(await isFolder(path))) return openLabelFile(path, given);
  const files = (await listFolder(path)).filter(isVolume);
  if (files.length === 0) throw new TomokitError('bad-input', 'this folder holds no mask', { file: path });
  const layers: Layer[] = [];
  for (const file of files) layers.push(...(await openLabelFile(file.path, caseName(file.name))));
  return layers;
}

export function namesOfLayer({ names = {} }: Layer): string[] {
  return typeof names === 'string' ? [names] : namedLabels(names).map(([, name]) => name);
}
